"""Marks the passages behind a review's complaints."""

from dataclasses import dataclass
from itertools import pairwise

from gripewatch.operations.reviews import FoundReview

_LONGEST_SHOWN = 600
_LEAD_IN = 120
_MOST_LINES = 20


@dataclass(frozen=True)
class Piece:
    text: str
    features: list[str]  # those whose complaints rest on it


@dataclass(frozen=True)
class Highlighted:
    pieces: list[Piece]
    cut_before: bool
    cut_after: bool


def highlighted(review: FoundReview, feature: str | None = None, whole: bool = False) -> Highlighted:
    """A long review is cut around the passage of that feature, or else of its strongest complaint."""
    passages = [each for each in review.complaints if each.start < each.end]
    start, end = 0, len(review.text)
    if not whole and end > _LONGEST_SHOWN:
        main = next((each for each in passages if each.feature == feature), passages[0] if passages else None)
        if main and main.end > _LONGEST_SHOWN:
            start = max(min(main.start - _LEAD_IN, end - _LONGEST_SHOWN), 0)
        end = min(start + _LONGEST_SHOWN, end)
    if not whole:
        end = start + len("".join(review.text[start:end].splitlines(keepends=True)[:_MOST_LINES]))
    edges = {start, end} | {edge for each in passages for edge in (each.start, each.end) if start < edge < end}
    pieces = [
        Piece(review.text[first:last], [each.feature for each in passages if each.start <= first < each.end])
        for first, last in pairwise(sorted(edges))
    ]
    return Highlighted(pieces, start > 0, end < len(review.text))
