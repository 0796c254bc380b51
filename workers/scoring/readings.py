"""The stored form of a review: a row for each passage, with all that judging needs and no label set."""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from workers.scoring.encoder import Vectors

Rows = NDArray[np.void]


@cache
def row_type(width: int) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("language", "S3"),
            ("span", "<u4", 2),
            ("tone", "<f2"),  # the logit of "it complains"
            ("malfunction", "<f2"),  # the logit of "something does not work"
            ("vague", "<f2"),  # the logit of "it names no feature"
            ("scale", "<f4"),
            ("vector", "i1", width),
        ]
    )


def quantise(vectors: Vectors) -> tuple[NDArray[np.int8], Vectors]:
    """Whole numbers, and for each row the scale that restores it."""
    scales = np.maximum(np.abs(vectors).max(axis=1), 1e-12) / 127
    return np.rint(vectors / scales[:, None]).astype(np.int8), scales


def pack(rows: Rows, counts: Sequence[int]) -> list[bytes]:
    return [rows[start:end].tobytes() for start, end in pairwise(accumulate(counts, initial=0))]


def unpack(readings: Sequence[bytes], width: int) -> tuple[Rows, NDArray[np.int64]]:
    """All the rows, and how many belong to each reading."""
    kind = row_type(width)
    counts, rests = np.divmod([len(reading) for reading in readings], kind.itemsize)
    if rests.any() or not counts.all():
        raise ValueError("a reading was made by another scorer or model")
    return np.frombuffer(b"".join(readings), kind), counts
