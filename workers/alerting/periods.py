"""Stretches of time, and events counted over them. The detector's times are whole Unix seconds."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from models.periods import between, common, merged

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

HOUR = 3600
DAY = 24 * HOUR
MONTH = 30 * DAY
FOREVER = 2**36


def seconds(moment: datetime) -> int:
    return int(moment.timestamp())


def moment(time: int) -> datetime:
    return datetime.fromtimestamp(time, UTC)


class Periods:
    """Disjoint periods in order. Each leaves out its start and includes its end."""

    def __init__(self, periods: Iterable[tuple[int, int]] = ()) -> None:
        self._periods = merged((start, end) for start, end in periods if start < end)

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return iter(self._periods)

    def without(self, removed: Iterable[tuple[int, int]]) -> Periods:
        return Periods(common(self._periods, between([(0, 0), *Periods(removed), (FOREVER, FOREVER)])))

    def overlaps(self, starts: Ints, ends: Ints) -> Iterator[tuple[Ints, Ints]]:
        """For each period in reach, the part of it that lies in each of the spans; an empty one where none does."""
        first, last = starts.min(), ends.max()
        for start, end in self:
            if start < last and end > first:
                yield np.clip(starts, start, end), np.clip(np.maximum(starts, ends), start, end)

    def length(self, starts: Ints, ends: Ints) -> Ints:
        return sum((end - start for start, end in self.overlaps(starts, ends)), np.zeros_like(starts + ends))


class Events:
    """Times, each in a numbered group, ready to be counted over many spans at once."""

    def __init__(self, times: Ints, groups: Ints | int = 0) -> None:
        self._keys = np.sort(groups * FOREVER + times, kind="stable")

    def count(self, starts: Ints, ends: Ints, groups: Ints | int = 0) -> Ints:
        offset = groups * FOREVER
        return self._keys.searchsorted(offset + ends, "right") - self._keys.searchsorted(offset + starts, "right")

    def count_within(self, periods: Periods, starts: Ints, ends: Ints, groups: Ints | int = 0) -> Ints:
        parts = (self.count(start, end, groups) for start, end in periods.overlaps(starts, ends))
        return sum(parts, np.zeros_like(starts + ends))
