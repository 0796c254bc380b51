"""A lesson is what examples have taught about one feature: a logistic regression on top of the zero-shot rule."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from workers.scoring.encoder import Vectors
from workers.scoring.readings import Rows, quantise

_TRUST_IN_RULE = 0.6
_LEAST_MARGIN = -2.0  # so that examples can reach what the rule is far from
_LOGITS_PER_DEVIATION = 3
_LEAN = 0.5  # F1 is best where a complaint is a little less likely than not
_DOUBT_WEIGHT = 1.5
_DOUBTFUL_TONE = 0.5


@cache
def lesson_type(width: int) -> np.dtype[np.void]:
    return np.dtype([("bias", "<f4"), ("likeness", "<f4"), ("scale", "<f4"), ("vector", "i1", width)])


def pack_lesson(bias: float, likeness_weight: float, direction: Vectors) -> bytes:
    whole_numbers, scales = quantise(direction[None])
    return np.array([(bias, likeness_weight, scales[0], whole_numbers[0])], lesson_type(len(direction))).tobytes()


def prior_logits(margins: Vectors, tones: Vectors, rows: Rows, broad: NDArray[np.bool_]) -> Vectors:
    """What the zero-shot rule says, passages by features, before any example."""
    broken = np.minimum(rows["malfunction"].astype(np.float32) + 1, tones) / _LOGITS_PER_DEVIATION
    logits: Vectors = _TRUST_IN_RULE * np.maximum(margins, np.where(broad, broken[:, None], -np.inf)).clip(
        _LEAST_MARGIN
    )
    return logits


def taught_margins(lessons: Rows, prior: Vectors, likeness: Vectors, tones: Vectors, rows: Rows) -> Vectors:
    """Passages by lessons; above zero is a complaint."""
    products = rows["vector"].astype(np.float32) @ lessons["vector"].T.astype(np.float32)
    learned = products * lessons["scale"] * rows["scale"][:, None] + lessons["likeness"] * likeness + lessons["bias"]
    # Examples are mostly plain complaints, and say little about a mild tone.
    doubt = _DOUBT_WEIGHT * np.logaddexp(0, _DOUBTFUL_TONE - tones)
    margins: Vectors = prior + learned + _LEAN - doubt[:, None]
    return margins
