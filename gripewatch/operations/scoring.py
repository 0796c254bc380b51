"""Scores reviews with no servers."""

from collections.abc import Sequence

from models.records import Feature, Finding
from workers.scoring.scorer import Scorer

_NOTHING = Finding((), complains=False)


def findings_for(
    scorer: Scorer, reviews: Sequence[tuple[str, int | None]], features: Sequence[Feature]
) -> list[Finding]:
    """One for each text with its stars. Repeats are scored once, and stars alone not at all."""
    distinct = list({review: None for review in reviews if review[0]})
    if not distinct:
        return [_NOTHING] * len(reviews)
    readings = scorer.read([text for text, _ in distinct])
    found = dict(zip(distinct, scorer.judge(readings, [rating for _, rating in distinct], features), strict=True))
    return [found.get(review, _NOTHING) for review in reviews]


def chunk_size(scorer_name: str) -> int:
    """Enough to sort by length, and few enough for a progress bar to move."""
    return 4 if scorer_name == "reference" else 2000
