"""Sets of periods, each kept as a sorted list of (start, end) that do not touch."""

from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise

Period = tuple[datetime, datetime]


def with_period(periods: Sequence[Period], start: datetime, end: datetime) -> list[Period]:
    merged: list[Period] = []
    for low, high in sorted([*periods, (min(start, end), end)]):
        if merged and low <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        else:
            merged.append((low, high))
    return merged


def common(first: Sequence[Period], second: Sequence[Period]) -> list[Period]:
    overlaps = ((max(a, c), min(b, d)) for a, b in first for c, d in second)
    return [(start, end) for start, end in overlaps if start < end]


def between(periods: Sequence[Period]) -> list[Period]:
    return [(earlier[1], later[0]) for earlier, later in pairwise(periods)]


def holds(periods: Sequence[Period], moment: datetime) -> bool:
    return any(start < moment <= end for start, end in periods)
