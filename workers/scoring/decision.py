"""Decides which features each passage complains about. Pure arithmetic, a row at a time."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from workers.scoring.encoder import Vectors
from workers.scoring.readings import Rows

# What no stars, and one to five, say about a complaint. A clear text overrules them.
_STAR_EVIDENCE = np.array([0, 1, 1, 0.5, -0.25, -1], np.float32)
_LOGITS_PER_DEVIATION = 10


@dataclass(frozen=True, slots=True)
class Rule:
    """Likeness is in standard deviations above a passage's likeness to features at large; tone is in logits."""

    star_weight: float = 1.5
    least_tone: float = -0.5
    doubt_weight: float = 1.0  # how much more likeness a mild tone needs
    vagueness_weight: float = 1.0  # how much more a passage needs if it seems to name no feature
    least_likeness: float = 1.9
    rivalry: float = 0.75  # how close to the passage's best feature another must come
    least_malfunction: float = -1.0  # for a broad feature
    mention_doubt: float = 0.5  # how much more likeness a mention needs than a plain complaint


def with_stars(rule: Rule, tones: Vectors, ratings: NDArray[np.int64]) -> Vectors:
    evidence: Vectors = tones + np.float32(rule.star_weight) * _STAR_EVIDENCE[ratings]
    return evidence


def margins(rule: Rule, likeness: Vectors, tones: Vectors, rows: Rows, broad: NDArray[np.bool_]) -> Vectors:
    """Passages by features; above zero is a complaint."""
    result = _over_the_bar(rule, likeness, rows, rule.doubt_weight * np.logaddexp(0, 1 - tones))
    # A feature such as "bugs" takes in any malfunction, however little the words are alike.
    broken = np.minimum(rows["malfunction"].astype(np.float32) - rule.least_malfunction, tones) / _LOGITS_PER_DEVIATION
    result[:, broad] = np.maximum(result[:, broad], broken[:, None])
    result[tones <= rule.least_tone] = -np.inf
    return result


def mentioned(rule: Rule, likeness: Vectors, rows: Rows) -> NDArray[np.bool_]:
    """Passages by features: whether it speaks of the feature, in whatever tone."""
    return _over_the_bar(rule, likeness, rows, rule.mention_doubt) > 0


def _over_the_bar(rule: Rule, likeness: Vectors, rows: Rows, doubt: NDArray[np.floating] | float) -> Vectors:
    floor = rule.least_likeness + doubt + rule.vagueness_weight * np.logaddexp(0, rows["vague"].astype(np.float32))
    bar = floor + rule.rivalry * np.maximum(likeness.max(axis=1, initial=-np.inf) - floor, 0)
    result: Vectors = likeness - bar[:, None]
    return result
