"""What an incident's page draws. It is stored with the incident, so that the page never loads a history."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from workers.alerting.facts import measure, shares_by, usual_baseline
from workers.alerting.history import History, Split
from workers.alerting.incidents import Incident
from workers.alerting.periods import DAY, HOUR, Events, moment
from workers.alerting.releases import released_at
from workers.alerting.series import Series
from workers.alerting.spikes import Spike, complaints_in, group_of

_STEPS = (HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR, DAY)
_MOST_BARS = 72
_LEAD_IN = 2 * DAY, 6 * DAY  # the least and the most of the time before the onset
_SHARES_SHOWN = 6
_RELEASES_SHOWN = 4
_FEWEST_OF_A_RELEASE = 3
_LEAST_SHARE_OF_A_RELEASE = 0.05  # of the reviews since; a smaller one is an old version that a few still use


def incident_picture(
    history: History, incident: Incident, others: Sequence[Incident], lead: str, at: int
) -> dict[str, Any]:
    spike = next(each for each in reversed(incident.spikes) if each.feature == lead)
    past = [each for other in others for each in other.spikes]
    complaints, _ = measure(history, spike, past, at)
    newest = int(complaints.at.max(initial=spike.found_at))
    splits = {
        split.value: [
            {"value": each.pop(split.value), **each}
            for each in shares_by(history, split, complaints.review, spike.onset, newest)[:_SHARES_SHOWN]
        ]
        for split in Split
    }
    end = max(min(at, incident.last_spike.end), spike.found_at)
    reviews = {"since": _shown(spike.onset), "until": _shown(end + 1)}
    last = complaints_in(Series(history, lead), spike, at).at.max(initial=spike.found_at)
    return {
        "last_complaint_at": _shown(int(last)),  # the facts leave out the ordinary ones that trail a spike
        "chart": _chart(history, spike, past, end, by_day=bool(history.date_only[complaints.review].any())),
        "splits": splits,
        "review_filter": reviews | ({str(spike.split): spike.value} if spike.split else {}),
    }


def _chart(history: History, spike: Spike, past: Sequence[Spike], end: int, by_day: bool) -> dict[str, Any]:
    start = spike.onset - int(np.clip(end - spike.onset, *_LEAD_IN))
    step = next((each for each in _STEPS if (end - start) / each <= _MOST_BARS and not by_day), DAY)
    starts = np.arange(start // step, end // step + 1) * step
    spans = starts - 1, np.minimum(starts + step - 1, end)
    series = Series(history, spike.feature)
    from_the_start = Spike(spike.feature, int(starts[0]), spike.found_at, spike.split, spike.value)
    observed = Events(complaints_in(series, from_the_start, end).at).count(*spans)
    baseline = usual_baseline(spike, past, end=spike.onset - 1)
    expected = series.weigh(*spans, baseline, spike.split, group_of(series, spike)).expected
    return {
        "step_seconds": step,
        "starts": [_shown(each) for each in starts.tolist()],
        "observed": observed.tolist(),
        "expected": expected.round(2).tolist(),
        "releases": _releases(history, int(starts[0]), end),
    }


def _releases(history: History, start: int, end: int) -> list[dict[str, str]]:
    """By when each version began to be reviewed, which is all that reviews tell of a release."""
    codes, found = history.codes[Split.VERSION], []
    recent = np.bincount(codes[(history.at >= start) & (codes >= 0)])
    for code in np.argsort(-recent)[: np.count_nonzero(recent >= _FEWEST_OF_A_RELEASE)]:
        at = released_at(history.at[codes == code])
        is_new = max(start, history.at[0] + DAY) <= at <= end
        if is_new and recent[code] >= _LEAST_SHARE_OF_A_RELEASE * np.count_nonzero(history.at >= at):
            found.append((at, history.names[Split.VERSION][code]))
    return [{"version": name, "at": _shown(at)} for at, name in sorted(found[:_RELEASES_SHOWN])]


def _shown(time: int) -> str:
    return moment(time).isoformat()
