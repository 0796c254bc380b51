"""Finds where a spike stops being the one that a person closed."""

from collections.abc import Iterator

import numpy as np
from scipy.special import pdtr, pdtrc

from workers.alerting.periods import DAY, HOUR, Events
from workers.alerting.series import Baseline, Series
from workers.alerting.spikes import Spike, complaints_in, group_of

_PACE_SEEN = HOUR, 2 * DAY  # the least and the most time over which its pace is taken
_WINDOWS = np.array([1, 3, 6, 12]) * HOUR
_GROWTH = 3
_SLACK = 2  # an outage's pace is uneven, so growth must stand clear of even this many times it
_LUCK = 0.001


def turning_points(series: Series, spike: Spike, closed: int, end: int, usual: Baseline) -> Iterator[tuple[int, int]]:
    """For its first growth and its first lull: from when complaints count anew, and from when they may page."""
    times = complaints_in(series, spike, end).at
    seen = int(np.clip(closed - spike.onset + 1, *_PACE_SEEN))
    pace = np.count_nonzero((times > closed - seen) & (times <= closed)) / seen

    ends = times[times > closed][:, None]
    starts = np.maximum(ends - _WINDOWS, closed)
    # At least an hour's worth, so that stragglers in the first minute are no growth.
    counts, at_that_pace = Events(times).count(starts, ends), pace * np.maximum(ends - starts, HOUR)
    has_grown = (counts >= _GROWTH * at_that_pace) & (pdtrc(counts - 1, _SLACK * at_that_pace) < _LUCK)
    for row, window in np.argwhere(has_grown)[:1]:
        yield int(starts[row, window]), int(ends[row, 0]) - 1

    ends = np.arange(closed, end, HOUR)[:, None]
    if len(ends):
        starts = ends - _WINDOWS[1:]
        evidence = series.weigh(starts, ends, usual, spike.split, group_of(series, spike))
        has_fallen = pdtr(evidence.observed, pace * _WINDOWS[1:]) < _LUCK
        for row, _ in np.argwhere((starts >= spike.found_at) & has_fallen & (evidence.chance() > 0.2))[:1]:
            yield int(ends[row, 0]), int(ends[row, 0])
