"""Fits the default scorer's lessons to examples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from models.records import Example, Feature
from workers.scoring.embedding_scorer import EmbeddingScorer, Passages
from workers.scoring.encoder import Vectors
from workers.scoring.lessons import pack_lesson, prior_logits

Floats = NDArray[np.float64]
# Given a feature and some texts, the chance that each complains about it.
Teacher = Callable[[Feature, Sequence[str]], Sequence[float]]

# The standard deviations of the weights before any example. That of the bias is 1.
_DIRECTION_SPREAD = 2.0
_LIKENESS_SPREAD = 0.2
_LIKENESS_WEIGHT = 0.4
_USUAL_LIKENESS = 2.5
_SHARPNESS = 2  # a review counts by its strongest passages

# Corrections are mostly mistakes, which alone would teach that the rule is always wrong. So unlabelled reviews,
# as the rule judges them, make up the other side: to this weight for each mistake.
_PER_MISTAKE = 2
_LEAST_AGAINST = 20
_ASKED_OF_TEACHER = 100
_TEACHER_WEIGHT = 0.25


@dataclass(frozen=True)
class Read:
    """Examples, or unlabelled reviews, with their readings."""

    examples: Sequence[Example]
    readings: Sequence[bytes]

    def only(self, chosen: NDArray[np.bool_]) -> "Read":
        at = np.flatnonzero(chosen).tolist()
        return Read([self.examples[each] for each in at], [self.readings[each] for each in at])

    @property
    def ratings(self) -> list[int | None]:
        return [each.rating for each in self.examples]


def fit_lessons(
    scorer: EmbeddingScorer, features: Sequence[Feature], taught: Read, others: Read, teacher: Teacher | None = None
) -> list[Feature]:
    """The features, each with a new lesson if an example complains about it or overrules the scorer on it."""
    plain = [replace(feature, lesson=b"") for feature in features]
    passages = scorer.weigh([*taught.readings, *others.readings], [*taught.ratings, *others.ratings], plain)
    margins = np.maximum.reduceat(passages.margins, passages.starts)
    is_other = np.arange(len(margins)) >= len(taught.examples)
    verdicts = np.full(margins.shape, np.nan)
    verdicts[~is_other] = [[each.verdicts.get(feature.name, np.nan) for feature in plain] for each in taught.examples]
    counts = (verdicts == 1).sum(axis=0)
    overruled = ((verdicts == 0) & (margins > 0)).any(axis=0)
    prior = prior_logits(passages.margins, passages.tones, passages.rows, passages.broad)

    for column in np.flatnonzero((counts > 0) | overruled).tolist():
        found, targets = margins[:, column] > 0, verdicts[:, column].copy()
        weights = _weights(
            targets, found, is_other, counts[column] / max(np.median(counts[counts > 0].tolist() or 1), 1)
        )
        targets[is_other] = found[is_other]
        if teacher:
            asked = np.argsort(-margins[is_other, column], kind="stable")[:_ASKED_OF_TEACHER]
            chances = teacher(plain[column], [others.examples[at].text for at in asked.tolist()])
            targets[asked + len(taught.examples)], weights[asked + len(taught.examples)] = chances, _TEACHER_WEIGHT
        lesson = _regression(passages, column, prior[:, column], np.nan_to_num(targets), weights)
        plain[column] = replace(plain[column], lesson=lesson)
    return plain


def _weights(verdicts: Floats, found: NDArray[np.bool_], is_other: NDArray[np.bool_], commonness: float) -> Floats:
    """People give each feature about as many examples, so one that also turns up in the others' is commoner still."""
    about, not_about = verdicts == 1, verdicts == 0
    weights: Floats = about * np.clip(commonness, 1, 3) ** 0.75 + not_about
    lacking_for = _PER_MISTAKE * int((not_about & found).sum()) - int(about.sum())
    lacking_against = max(_LEAST_AGAINST, _PER_MISTAKE * int((about & ~found).sum())) - int(not_about.sum())
    for side, lacking in (is_other & found, lacking_for), (is_other & ~found, lacking_against):
        weights[side] = min(max(lacking, 0) / max(int(side.sum()), 1), 1)
    return weights


def _regression(passages: Passages, column: int, prior: Vectors, targets: Floats, weights: Floats) -> bytes:
    used = weights > 0
    kept = used[passages.owners]
    owners = (np.cumsum(used) - 1)[passages.owners[kept]]
    starts = np.flatnonzero(np.diff(owners, prepend=-1))
    targets, weights, rows = targets[used], weights[used], passages.rows[kept]
    vectors = rows["vector"] * rows["scale"][:, None]
    centre = np.average(vectors, axis=0, weights=weights[owners])
    likeness = passages.likeness[kept, column] - _USUAL_LIKENESS
    likeness_weight = 0 if passages.broad[column] else _LIKENESS_WEIGHT
    inputs = np.column_stack([np.ones(len(rows)), _LIKENESS_SPREAD * likeness, _DIRECTION_SPREAD * (vectors - centre)])

    def loss(values: Floats) -> tuple[float, Floats]:
        logits = prior[kept] + likeness_weight * likeness + inputs @ values
        shares = np.exp(_SHARPNESS * (logits - np.maximum.reduceat(logits, starts)[owners]))
        shares /= np.add.reduceat(shares, starts)[owners]
        pooled = np.add.reduceat(shares * logits, starts)
        slopes = (weights * (expit(pooled) - targets))[owners] * shares * (1 + _SHARPNESS * (logits - pooled[owners]))
        misfit = weights @ (np.logaddexp(0, pooled) - targets * pooled) + values @ values / 2
        return float(misfit), inputs.T @ slopes + values

    values = minimize(loss, np.zeros(inputs.shape[1]), jac=True, method="L-BFGS-B").x
    direction, likeness_weight = _DIRECTION_SPREAD * values[2:], likeness_weight + _LIKENESS_SPREAD * values[1]
    return pack_lesson(values[0] - direction @ centre - likeness_weight * _USUAL_LIKENESS, likeness_weight, direction)
