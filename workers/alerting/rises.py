"""Finds where a spike begins."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import ceil

import numpy as np
from scipy.special import pdtr

from workers.alerting.detector import WINDOWS, Bar, bar_for
from workers.alerting.history import Complaints, Split
from workers.alerting.periods import DAY, HOUR, Events
from workers.alerting.series import Baseline, Series
from workers.alerting.spikes import Spike, baseline_after, complaints_in, group_of, strongest_stretch

# Against a spike's own recent level: how long that must have been seen, and how many times higher a new page takes.
_FURTHER_RISES = ((DAY, 3.0), (6 * HOUR, 10.0))
_OWN_LEVEL = 2 * DAY
_RISE_AFTER_CLOSING = 3.0
_LULLS = np.array([3, 6, 12]) * HOUR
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
    """Nobody is looking at a closed incident, so thrice the pace until then will do, or a spike after a lull."""
    if (closed := spike.closed_at) is None:
        return None
    bar, end = _bar(series, false_pages_per_month), min(now, spike.end)
    seen = int(np.clip(closed - spike.onset + 1, HOUR, _OWN_LEVEL))
    hourly = len(complaints_in(series, spike, closed).between(closed - seen, closed).at) * HOUR / seen
    # At least an hour's worth, so that a few stragglers in the first minute are no rise.
    steeper = replace(bar, least_rise=_RISE_AFTER_CLOSING, fewest=max(bar.fewest, ceil(_RISE_AFTER_CLOSING * hourly)))
    found = [_first_over(steeper, series, max(since, closed), end, closed, Baseline((), closed, 1, seen))]

    usual = replace(baseline_after(before), end=spike.onset - 1)
    ends = np.arange(closed, end, HOUR)[:, None]
    if len(ends):
        starts = ends - _LULLS
        evidence = series.weigh(starts, ends, usual, spike.split, group_of(series, spike))
        has_fallen = pdtr(evidence.observed, hourly * _LULLS / HOUR) < 0.001
        is_lull = ((starts >= spike.found_at) & has_fallen & (evidence.chance() > 0.2)).any(1)
        if is_lull.any():
            lull = int(ends[is_lull.argmax(), 0])
            found.append(_first_over(bar, series, max(since, lull), end, lull, usual))
    return earliest(found)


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
