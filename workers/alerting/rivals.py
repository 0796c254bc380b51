"""Sentry's escalation rule and the CDC's EARS, written from their formulas, to set beside our pages."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from workers.alerting.periods import DAY, HOUR, Floats, Ints

_WEEK_HOURS = 168
_EPISODE = 3 * DAY  # alarms on one feature this close together are one page
_TOGETHER = HOUR  # and so are pages on several features


@dataclass(frozen=True)
class Rival:
    # Given a feature's complaint times and the history's start: the rule's statistic as each complaint arrives.
    statistic: Callable[[Ints, int], Floats]
    threshold: float

    def pages(self, complaints: Mapping[str, Ints], start: int) -> list[tuple[int, str]]:
        return pages_from({name: at[self.statistic(at, start) > self.threshold] for name, at in complaints.items()})


def pages_from(alarms: Mapping[str, Ints]) -> list[tuple[int, str]]:
    firsts = sorted(
        (int(at), name) for name, times in alarms.items() for at in times[np.diff(times, prepend=0) > _EPISODE]
    )
    return [page for index, page in enumerate(firsts) if index == 0 or page[0] - firsts[index - 1][0] > _TOGETHER]


def sentry(times: Ints, start: int, zero_filled: bool) -> Floats:
    """The count so far in the clock hour, over the threshold. As shipped, the rule leaves empty hours out."""
    hour, so_far, week = _binned(times, HOUR, _WEEK_HOURS)
    peak = week.max(1, initial=0)
    mean, deviation = np.maximum(week.mean(1), 1e-9), week.std(1, ddof=1)
    bursty = peak * np.clip(5 * np.exp(-0.65 * deviation / mean), 2, 5)
    base = mean * np.clip((mean + 5 * deviation) / mean, 5, 8)
    weekday = (hour[:, None] + np.arange(-_WEEK_HOURS, 0)) // 24 % 7
    weights = 1 + (weekday == (hour // 24 % 7)[:, None])
    full = np.floor(np.maximum(bursty, (week * weights).sum(1) / weights.sum(1) + base))
    has_week = hour - start // HOUR >= _WEEK_HOURS if zero_filled else (week > 0).all(1)
    threshold = np.where(peak == 0, 10, np.where(has_week, full, 10 * peak))
    return np.asarray(so_far / threshold, np.float64)


def ears(times: Ints, start: int, variant: int, least_deviation: float) -> Floats:
    """C1, C2 or C3. The day's count so far is used, which can only make it earlier than the daily original."""
    day, so_far, past = _binned(times, DAY, 11)

    def standardised(count: Floats, week: Floats) -> Floats:
        deviation = np.maximum(week.std(1, ddof=1), max(least_deviation, 1e-9))
        return np.asarray((count - week.mean(1)) / deviation, np.float64)

    statistic = standardised(so_far, past[:, 4:] if variant == 1 else past[:, 2:9])
    if variant == 3:
        days = statistic, standardised(past[:, 10], past[:, 1:8]), standardised(past[:, 9], past[:, :7])
        statistic = np.maximum(np.array(days) - 1, 0).sum(0)
    return np.where(day - start // DAY >= 11, statistic, 0)


def _binned(times: Ints, size: int, lags: int) -> tuple[Ints, Floats, Floats]:
    """For each complaint: its bin, the count in it so far, and the counts of the bins before."""
    bins = times // size
    edges = bins.searchsorted(bins[:, None] + np.arange(-lags, 1))
    return bins, (np.arange(len(bins)) - edges[:, -1] + 1).astype(float), np.diff(edges).astype(float)


AS_PUBLISHED = {
    "Sentry's rule": Rival(partial(sentry, zero_filled=False), 1),
    "Sentry's rule, zero-filled": Rival(partial(sentry, zero_filled=True), 1),
    "EARS C2": Rival(partial(ears, variant=2, least_deviation=0), 3.09),
    "EARS C2, deviation at least 1": Rival(partial(ears, variant=2, least_deviation=1), 3.09),
}
