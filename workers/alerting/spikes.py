"""Follows one feature through time: where its spikes begin, and where they end."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
from scipy.special import pdtr

from workers.alerting.detector import WINDOWS, Bar, bar_for
from workers.alerting.history import Complaints, Split
from workers.alerting.periods import DAY, FOREVER, HOUR, Events, Ints
from workers.alerting.series import Baseline, Series

LONGEST_SPIKE = 14 * DAY

_LEAST_FURTHER_RISE = 3.0
_CALM_WINDOWS = np.array([DAY, 3 * DAY])
_LONGEST_DELAY = 3 * DAY
_BLOCK = 1000  # complaints judged at once; all after a block's first spike are judged again


class Ending(StrEnum):
    NORMAL = "normal"
    NEW_NORMAL = "new normal"
    UNKNOWN = "unknown"
    OVERTAKEN = "overtaken"  # by a further rise, which is a spike of its own
    SUPERSEDED = "superseded"  # its feature left the label set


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

    @property
    def end(self) -> int:
        return FOREVER if self.ended_at is None else self.ended_at


def follow(series: Series, known: Sequence[Spike], since: int, now: int, false_pages_per_month: float) -> list[Spike]:
    """Judge each complaint written after `since` as of its own time. Ends known spikes, and gives the new ones."""
    spikes = sorted(known, key=lambda each: each.found_at)
    cursor, position = since, 0
    while True:
        current = spikes[position] if position < len(spikes) else None
        before = spikes[:position]
        # Late reviews can reveal a spike between two known ones.
        start, end = max([cursor, *(each.end for each in before)]), current.onset - 1 if current else now
        if found := first_rise(series, start, end, before, false_pages_per_month):
            spikes.insert(position, current := found)
        if current is None:
            return [spike for spike in spikes if spike not in known]
        position += 1
        if current.ended_at is None:
            later = spikes[position] if position < len(spikes) else None
            _close(series, current, before, now)
            if later and current.end >= later.onset:
                current.ended_at, current.ending = later.onset, Ending.OVERTAKEN
            elif further := _further_rise(series, current, since, now, false_pages_per_month):
                current.ended_at, current.ending = further.found_at, Ending.OVERTAKEN
                spikes.insert(position, further)


def first_rise(
    series: Series, start: int, end: int, before: Sequence[Spike], false_pages_per_month: float
) -> Spike | None:
    spent_until = max((each.end for each in before), default=0)
    bar = bar_for(series.feature, len(series.history.features), false_pages_per_month)
    return _first_over(bar, series, start, end, spent_until, baseline_after(before))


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


def _further_rise(series: Series, spike: Spike, since: int, now: int, false_pages_per_month: float) -> Spike | None:
    own_level = Baseline([(0, spike.onset - 1)], shortest=DAY)
    bar = replace(
        bar_for(series.feature, len(series.history.features), false_pages_per_month), least_rise=_LEAST_FURTHER_RISE
    )
    return _first_over(bar, series, max(since, spike.found_at), min(now, spike.end), spike.found_at, own_level)


def _first_over(bar: Bar, series: Series, start: int, end: int, spent_until: int, baseline: Baseline) -> Spike | None:
    """No window reaches back past `spent_until`: those complaints have had their page."""
    candidates = series.complaints.between(start, end)
    if not len(candidates.at):
        return None
    reach = np.maximum(candidates.at - WINDOWS[-1], spent_until)
    candidates = candidates.where(Events(series.complaints.at).count(reach, candidates.at) >= bar.fewest)
    for offset in range(0, len(candidates.at), _BLOCK):
        block = candidates.where(slice(offset, offset + _BLOCK))
        found = (
            _first_in(block, bar, series, spent_until, baseline, split) for split in (None, *series.history.splits)
        )
        if first := min(filter(None, found), key=lambda spike: spike.found_at, default=None):
            return first
    return None


def _first_in(
    block: Complaints, bar: Bar, series: Series, spent_until: int, baseline: Baseline, split: Split | None
) -> Spike | None:
    groups = series.history.codes[split][block.review][:, None] if split else 0
    ends = block.at[:, None]
    starts = np.maximum(ends - WINDOWS, spent_until)
    evidence = series.weigh(starts, ends, baseline, split, groups)
    margins = np.where(groups >= 0, bar.margins(evidence, confined=split is not None), 0)
    if margins.max() <= 1:
        return None
    row = int((margins.max(1) > 1).argmax())
    window = int(margins[row].argmax())
    value = series.history.names[split][series.history.codes[split][block.review[row]]] if split else None
    spike = Spike(series.feature, int(starts[row, window]) + 1, int(block.at[row]), split, value)
    times = complaints_in(series, spike, spike.found_at).at[::-1]
    usual = evidence.expected[row, window] / evidence.seconds[row, window]
    spike.onset = int(times[max(strongest_stretch(spike.found_at - times, usual), bar.fewest - 1)])
    return spike


def _close(series: Series, spike: Spike, before: Sequence[Spike], now: int) -> None:
    """End the spike at the first hour by which complaints were back to normal, on data that has wholly arrived."""
    history, deadline = series.history, spike.found_at + LONGEST_SPIKE
    complaints = complaints_in(series, spike, spike.found_at)
    sources = set(history.codes[Split.SOURCE][complaints.review].tolist()) or range(len(history.known))
    settled = min(now, *(history.settled_until[source] for source in sources))
    ends = np.arange((spike.found_at + DAY) // HOUR + 1, min(settled, deadline) // HOUR + 1)[:, None] * HOUR
    if len(ends):
        starts = ends - _CALM_WINDOWS
        baseline = replace(baseline_after(before), end=spike.onset - 1, shortest=1)
        evidence = series.weigh(starts, ends, baseline, spike.split, group_of(series, spike))
        so_far = Events(complaints_in(series, spike, deadline).at).count(np.zeros_like(starts), starts)
        if_it_went_on = so_far * _CALM_WINDOWS / np.maximum(starts - spike.onset, DAY)
        # One quiet day ends a loud spike; a faint one takes three.
        has_fallen = (pdtr(evidence.observed, if_it_went_on) < 0.001) | (_CALM_WINDOWS > DAY)
        calm = (starts >= spike.found_at) & (evidence.chance() > 0.2) & has_fallen
        for source in sources:
            calm &= history.known[source].length(starts, ends) == _CALM_WINDOWS
        if calm.any():
            spike.ended_at, spike.ending = int(ends[calm.any(1).argmax(), 0]), Ending.NORMAL
            return
    if now >= deadline:
        last_days = np.array([deadline - 2 * _LONGEST_DELAY]), np.array([deadline - _LONGEST_DELAY])
        seen = all(history.known[source].length(*last_days)[0] == _LONGEST_DELAY for source in sources)
        spike.ended_at = deadline
        spike.ending = Ending.NEW_NORMAL if seen and settled >= deadline - _LONGEST_DELAY else Ending.UNKNOWN
