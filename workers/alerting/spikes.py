"""A spike is one feature's complaints, while they are too many."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from workers.alerting.history import Complaints, Split
from workers.alerting.periods import FOREVER, HOUR, Ints
from workers.alerting.series import Baseline, Series


class Ending(StrEnum):
    NORMAL = "normal"
    NEW_NORMAL = "new normal"
    UNKNOWN = "unknown"
    OVERTAKEN = "overtaken"  # by a further rise, which is a spike of its own
    SUPERSEDED = "superseded"  # its feature left the label set
    # A person ends an incident, but not its spikes: those are followed in silence, or they would page again at once.
    BY_HAND = "by hand"
    FALSE = "false"


@dataclass(eq=False)
class Spike:
    """It is stored as JSON under these names."""

    feature: str
    onset: int  # its first complaint
    found_at: int  # the complaint that decided it
    split: Split | None = None  # set where only one source, version or language showed it
    value: str | None = None
    ended_at: int | None = None
    ending: Ending | None = None
    closed_at: int | None = None  # if a person closed its incident: the last complaint that they could see
    review_ids: Sequence[int] = ()  # the first that it has held, though they may have been relabelled since

    @property
    def end(self) -> int:
        return FOREVER if self.ended_at is None else self.ended_at

    def leads_into(self, other: Spike) -> bool:
        """Whether it is only the other's beginning, found later because the newest reviews arrived first."""
        is_unbroken = self.ending == Ending.OVERTAKEN and self.ended_at == other.onset
        return is_unbroken and self.feature == other.feature and self.onset < other.onset


def joined(spikes: Sequence[Spike]) -> list[Spike]:
    """A spike whose beginning was found later counts as one, in the place of its rest."""
    whole = list(spikes)
    for beginning in sorted(spikes, key=lambda each: -each.onset):
        for position, rest in enumerate(whole):
            if beginning.leads_into(rest):
                whole[position] = replace(rest, onset=beginning.onset)
                whole.remove(beginning)
                break
    return whole


def baseline_after(spikes: Sequence[Spike]) -> Baseline:
    """Past spikes are left out, but for one that became the new normal: then all before it is."""
    return Baseline([(0, s.onset - 1) if s.ending == Ending.NEW_NORMAL else (s.onset - 1, s.end) for s in spikes])


def complaints_in(series: Series, spike: Spike, until: int) -> Complaints:
    complaints = series.complaints.between(spike.onset - 1, min(until, spike.end))
    if spike.split is None:
        return complaints
    return complaints.where(series.history.codes[spike.split][complaints.review] == group_of(series, spike))


def group_of(series: Series, spike: Spike) -> int:
    names = series.history.names[spike.split] if spike.split else []
    return names.index(spike.value) if spike.value in names else len(names)


def strongest_stretch(lengths: Ints, expected_per_second: float) -> int:
    """Of the stretches that hold 1, 2, 3... complaints, the position of the one least likely by chance."""
    counts = np.arange(1, len(lengths) + 1)
    # Reviews stamped with one time were not really written in no time.
    expected = expected_per_second * (lengths + HOUR)
    return int(np.argmax(np.where(counts > expected, counts * np.log(counts / expected) - counts + expected, 0)))
