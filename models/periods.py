"""Sets of periods, each kept as a sorted list of (start, end) that do not touch. A period leaves out its start."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import pairwise

Period = tuple[datetime, datetime]


def merged[Time: (datetime, int)](periods: Iterable[tuple[Time, Time]]) -> list[tuple[Time, Time]]:
    joined: list[tuple[Time, Time]] = []
    for start, end in sorted(periods):
        if joined and start <= joined[-1][1]:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def common[Time: (datetime, int)](
    first: Sequence[tuple[Time, Time]], second: Sequence[tuple[Time, Time]]
) -> list[tuple[Time, Time]]:
    overlaps = ((max(a, c), min(b, d)) for a, b in first for c, d in second)
    return [(start, end) for start, end in overlaps if start < end]


def between[Time: (datetime, int)](periods: Sequence[tuple[Time, Time]]) -> list[tuple[Time, Time]]:
    return [(earlier[1], later[0]) for earlier, later in pairwise(periods)]


def holds(periods: Sequence[Period], moment: datetime) -> bool:
    return any(start < moment <= end for start, end in periods)
