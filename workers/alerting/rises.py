"""Finds where a spike begins."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from workers.alerting.closed import turning_points
from workers.alerting.detector import WINDOWS, Bar, bar_for
from workers.alerting.history import Complaints, Split
from workers.alerting.periods import DAY, HOUR, Events
from workers.alerting.series import Baseline, Series
from workers.alerting.spikes import Spike, baseline_after, complaints_in, strongest_stretch

# Against a spike's own recent level: how long that must have been seen, and how many times higher a new page takes.
_FURTHER_RISES = ((DAY, 3.0), (6 * HOUR, 10.0))
_OWN_LEVEL = 2 * DAY
_BLOCK = 1000  # complaints judged at once; all after a block's first spike are judged again


def first_rise(
    series: Series, start: int, end: int, before: Sequence[Spike], false_pages_per_month: float
) -> Spike | None:
    spent_until = max((each.end for each in before), default=0)
    return _first_over(_bar(series, false_pages_per_month), series, start, end, spent_until, baseline_after(before))


def further_rise(series: Series, spike: Spike, since: int, now: int, false_pages_per_month: float) -> Spike | None:
    """A rise over an open spike's own level."""
    start, end = max(since, spike.found_at), min(now, spike.end)
    found = []
    for shortest, least_rise in _FURTHER_RISES:
        bar = replace(_bar(series, false_pages_per_month), least_rise=least_rise)
        own_level = Baseline([(0, spike.onset - 1)], shortest=shortest, length=_OWN_LEVEL)
        found.append(_first_over(bar, series, start, end, spike.found_at, own_level))
    return earliest(found)


def rise_after_closing(
    series: Series, spike: Spike, before: Sequence[Spike], since: int, now: int, false_pages_per_month: float
) -> Spike | None:
    """Nobody is looking at a closed incident, so any spike pages once it has plainly grown, or has had a lull."""
    if spike.closed_at is None:
        return None
    end, usual = min(now, spike.end), replace(baseline_after(before), end=spike.onset - 1)
    turns = turning_points(series, spike, spike.closed_at, end, usual)
    bar = _bar(series, false_pages_per_month)
    return earliest(_first_over(bar, series, max(since, at), end, start, usual) for start, at in turns)


def stands_out_since(
    series: Series, spike: Spike, before: Sequence[Spike], start: int, false_pages_per_month: float
) -> bool:
    """Whether the spike's complaints from `start` on would have been a spike by themselves."""
    baseline = replace(baseline_after(before), end=spike.onset - 1)
    return _first_over(_bar(series, false_pages_per_month), series, start, spike.end, start, baseline) is not None


def _bar(series: Series, false_pages_per_month: float) -> Bar:
    return bar_for(series.feature, len(series.history.features), false_pages_per_month)


def earliest(spikes: Iterable[Spike | None]) -> Spike | None:
    return min(filter(None, spikes), key=lambda spike: spike.found_at, default=None)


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
        if first := earliest(found):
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
