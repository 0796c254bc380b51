"""Finds where a spike ends."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import pdtr

from workers.alerting.history import Split
from workers.alerting.periods import DAY, HOUR, Events, Flags, Ints
from workers.alerting.series import Series
from workers.alerting.spikes import Ending, Spike, baseline_after, complaints_in, group_of, joined

LONGEST_SPIKE = 14 * DAY
_CALM_WINDOWS = np.array([DAY, 3 * DAY])
_LONGEST_DELAY = 3 * DAY
_SLACK_TRAFFIC = 0.25  # of the usual; far fewer reviews than even this means that the source is not being heard


def end_if_over(series: Series, spike: Spike, before: Sequence[Spike], now: int) -> None:
    """At the first hour by which complaints were back to normal, on data that has wholly arrived."""
    history, deadline = series.history, spike.found_at + LONGEST_SPIKE
    complaints = complaints_in(series, spike, spike.found_at)
    sources = set(history.codes[Split.SOURCE][complaints.review].tolist()) or range(len(history.known))
    settled = min(now, *(history.settled_until[source] for source in sources))
    baseline = replace(baseline_after(before), end=spike.onset - 1, shortest=1)

    def is_heard(starts: Ints, ends: Ints) -> Flags:
        heard, ends = np.ones(starts.shape, bool), np.broadcast_to(ends, starts.shape)
        for source in sources:
            counts = series.counts(source, starts, ends, baseline)
            usual = counts.baseline_others * counts.seconds / np.maximum(counts.baseline_seconds, DAY)
            heard &= pdtr(counts.others + counts.complaints, _SLACK_TRAFFIC * usual) > 0.05
            heard &= history.known[source].length(starts, ends) == counts.seconds
        return heard

    ends = np.arange((spike.found_at + DAY) // HOUR + 1, min(settled, deadline) // HOUR + 1)[:, None] * HOUR
    if len(ends):
        starts = ends - _CALM_WINDOWS
        evidence = series.weigh(starts, ends, baseline, spike.split, group_of(series, spike))
        whole = joined([*before, spike])[-1]  # without its beginning, it would seem faint
        so_far = Events(complaints_in(series, whole, deadline).at).count(np.zeros_like(starts), starts)
        if_it_went_on = so_far * _CALM_WINDOWS / np.maximum(starts - whole.onset, DAY)
        # One quiet day ends a loud spike; a faint one takes three.
        has_fallen = (pdtr(evidence.observed, if_it_went_on) < 0.001) | (_CALM_WINDOWS > DAY)
        calm = (starts >= spike.found_at) & (evidence.chance() > 0.2) & has_fallen & is_heard(starts, ends)
        if calm.any():
            spike.ended_at, spike.ending = int(ends[calm.any(1).argmax(), 0]), Ending.NORMAL
            return
    if now >= deadline:
        arrived = np.array([deadline - _LONGEST_DELAY])
        is_seen = settled >= arrived[0] and is_heard(arrived - _LONGEST_DELAY, arrived)[0]
        spike.ended_at, spike.ending = deadline, Ending.NEW_NORMAL if is_seen else Ending.UNKNOWN
