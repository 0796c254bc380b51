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
_MOST_VAGUENESS = 0.5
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
    texts, owners, vectors = _stray_complaints(reviews, features)
    if len(texts) < FEWEST_REVIEWS:
        return []
    labels = fcluster(linkage(vectors, "average", "cosine"), _WIDEST_GROUP, "distance")
    largest = np.argsort(-np.bincount(labels), kind="stable")[:_MOST_GROUPS]
    groups = [np.flatnonzero(labels == label) for label in largest]

    namer = Namer(default_scorer(), known, features)
    named: dict[str, tuple[Feature, NDArray[np.int64]]] = {}
    for group in groups:
        if len(set(owners[group])) < FEWEST_REVIEWS:
            continue
        others = [texts[at] for at in np.setdiff1d(np.arange(len(texts)), group)]
        if feature := namer.name([texts[at] for at in group], others, unit(vectors[group].mean(axis=0))):
            # Two groups that earn one name are one feature.
            feature, earlier = named.get(feature.name.casefold(), (feature, group))
            named[feature.name.casefold()] = feature, np.union1d(earlier, group)

    proposals = []
    for feature, group in named.values():
        central = group[np.argsort(-vectors[group] @ vectors[group].mean(axis=0), kind="stable")]
        examples = list(dict.fromkeys(texts[at] for at in central))[:_EXAMPLES]
        proposals.append(Proposal(feature.name, feature.definition, len(set(owners[group])), examples))
    return sorted(proposals, key=lambda each: -each.reviews)


def _stray_complaints(
    reviews: Sequence[tuple[str, int | None]], features: Sequence[Feature]
) -> tuple[list[str], NDArray[np.int64], Vectors]:
    """The passages that complain of something in particular, and of no feature: texts, reviews and vectors."""
    scorer = default_scorer()
    weighed = scorer.weigh(scorer.read([text for text, _ in reviews]), [stars for _, stars in reviews], features)
    # A broad feature, such as "bugs", takes in every malfunction and would hide them all.
    fits = (weighed.margins[:, ~weighed.broad] > 0).any(axis=1)
    stray = np.flatnonzero((weighed.tones > 0) & (weighed.rows["vague"] < _MOST_VAGUENESS) & ~fits)[:_MOST_PASSAGES]
    rows, owners = weighed.rows[stray], weighed.owners[stray]
    texts = [as_prose(reviews[owner][0][start:end]) for owner, (start, end) in zip(owners, rows["span"], strict=True)]
    return texts, owners, unit(rows["vector"].astype(np.float32))
