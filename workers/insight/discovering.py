"""Groups the complaints that fit no feature, and proposes each group as a feature."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage

from models.records import Feature
from workers.insight.index import as_prose, default_scorer
from workers.insight.naming import Namer
from workers.scoring.encoder import Vectors, unit

FEWEST_REVIEWS = 3
MOST_REVIEWS = 4000

_MOST_PASSAGES = 3000
_WIDEST_GROUP = 0.65  # in mean cosine distance
_MOST_GROUPS = 60
_MOST_VAGUENESS = 1
_LEAST_TONE = 1
_EXAMPLES = 3


@dataclass(frozen=True, slots=True)
class Proposal:
    name: str
    definition: str
    reviews: int  # how many of those given are in its group
    examples: list[str]


def discover(
    reviews: Sequence[tuple[str, int | None]], features: Sequence[Feature], known: Sequence[Feature]
) -> list[Proposal]:
    """The largest group first. `reviews` are texts with their stars; a group is named from `known` if one fits it."""
    if not reviews:
        return []
    namer = Namer(default_scorer(), known, features)
    texts, owners, vectors = _stray_complaints(reviews, features, namer.unused())
    if len(texts) < FEWEST_REVIEWS:
        return []
    labels = fcluster(linkage(vectors, "average", "cosine"), _WIDEST_GROUP, "distance")
    largest = np.argsort(-np.bincount(labels), kind="stable")[:_MOST_GROUPS]
    groups = [np.flatnonzero(labels == label) for label in largest]

    named: dict[Feature, NDArray[np.int64]] = {}
    for group in groups:
        if len(set(owners[group])) < max(FEWEST_REVIEWS, len(texts) / 250):
            continue
        others = [reviews[at][0] for at in np.setdiff1d(np.arange(len(reviews)), owners[group]).tolist()]
        if feature := namer.name([texts[at] for at in group], others, unit(vectors[group].mean(axis=0))):
            named[feature] = np.union1d(named.get(feature, group), group)

    proposals = []
    for feature, group in named.items():
        centre = unit(vectors[group].mean(axis=0)) + namer.given[feature]
        central = group[np.argsort(-vectors[group] @ centre, kind="stable")]
        examples = list(dict.fromkeys(texts[at] for at in central))[:_EXAMPLES]
        proposals.append(Proposal(feature.name, feature.definition, len(set(owners[group])), examples))
    return sorted(proposals, key=lambda each: -each.reviews)


def _stray_complaints(
    reviews: Sequence[tuple[str, int | None]], features: Sequence[Feature], rivals: Sequence[Feature]
) -> tuple[list[str], NDArray[np.int64], Vectors]:
    """The passages that complain of something in particular, and of no feature: texts, reviews and vectors."""
    scorer = default_scorer()
    # With no rival, a complaint goes to a feature that is only somewhat like it: a crash to "speed".
    readings, ratings = scorer.read([text for text, _ in reviews]), [stars for _, stars in reviews]
    weighed = scorer.weigh(readings, ratings, [*features, *rivals])
    # A broad feature, such as "bugs", takes in every malfunction and would hide them all.
    fits = ((weighed.margins > 0) & ~weighed.broad)[:, : len(features)].any(axis=1)
    stray = np.flatnonzero((weighed.tones > _LEAST_TONE) & (weighed.rows["vague"] < _MOST_VAGUENESS) & ~fits)[
        :_MOST_PASSAGES
    ]
    rows, owners = weighed.rows[stray], weighed.owners[stray]
    texts = [as_prose(reviews[owner][0][start:end]) for owner, (start, end) in zip(owners, rows["span"], strict=True)]
    return texts, owners, unit(rows["vector"].astype(np.float32))
