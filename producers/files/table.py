"""What each format provides, and finding the header among a sheet's first rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from producers.files.columns import Header, find_columns

HEADER_SEARCH_ROWS = 50

# A row's number, with its values by field or else the reason why it has none.
Row = tuple[int | str, dict[str, Any] | str]


@dataclass(frozen=True)
class Table:
    header: Header | None  # None for JSON that holds no records
    layout: str
    unit: str  # what a row's number counts: "line", "row" or "item"
    rows: Callable[[], Iterator[Row]]  # each call starts again from the top
    fraction_read: Callable[[], float]


class HeaderCandidate(NamedTuple):
    likelihood: int
    number: int
    header: Header


def likeliest_header(rows: Iterable[tuple[int, Sequence[str]]], given: Mapping[str, str]) -> HeaderCandidate:
    """The first row with the most known names, so that titles and export details above it are passed over."""
    best = HeaderCandidate(0, 0, Header((), {}))
    best_key = (-1, False)
    under_titles_only = True
    for number, names in rows:
        if not (filled := sum(bool(name.strip()) for name in names)):
            continue
        positions = find_columns(names, given)
        likelihood = len(positions) + len(positions.keys() & given.keys())
        # One known word further down is a review that says "Feedback", not a header.
        key = (likelihood if likelihood > 1 or under_titles_only else 0, filled > 1 and under_titles_only)
        if key[0] > best_key[0] or (key[0] == best_key[0] <= 1 and key > best_key and len(names) > 1):
            best, best_key = HeaderCandidate(key[0], number, Header(names, positions)), key
        under_titles_only = under_titles_only and filled == 1
    return best
