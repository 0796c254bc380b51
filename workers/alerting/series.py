"""Counts one feature's complaints over windows and baselines, and hands them to the detector."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from models.records import ALL_COMPLAINTS, BASELINE, NO_FEATURE, SHORTEST_BASELINE
from workers.alerting import detector
from workers.alerting.detector import Counts, Evidence
from workers.alerting.history import History, Split
from workers.alerting.periods import DAY, Events, Floats, Ints

# Complaints for each other review, as assumed where a baseline has no reviews.
_USUAL_ODDS = {ALL_COMPLAINTS: 2.0, NO_FEATURE: 0.5}
_USUAL_FEATURE_ODDS = 0.05


@dataclass(frozen=True)
class Baseline:
    """Which past a window is held against."""

    left_out: Sequence[tuple[int, int]] = ()
    end: int | None = None  # by default, the window's start
    shortest: int = SHORTEST_BASELINE
    length: int = BASELINE


@dataclass(frozen=True)
class Explained:
    """Complaints that another feature's spike accounts for, from when that was found."""

    found_at: int
    end: int
    complaints: Events


class Series:
    def __init__(self, history: History, feature: str, explained: Sequence[Explained] = ()) -> None:
        self._explained = explained
        self.history = history
        self.feature = feature
        self.complaints = history.complaints[feature]
        self._events = cache(partial(_events_of, history, feature))

    def weigh(
        self, starts: Ints, ends: Ints, baseline: Baseline, split: Split | None = None, groups: Ints | int = 0
    ) -> Evidence:
        """The evidence in each window. With a split, only that of each window's group."""
        starts, ends = np.broadcast_arrays(starts, ends)
        sources = [
            (
                self.counts(source, starts, ends, baseline),
                self.counts(source, starts, ends, baseline, split, groups) if split else None,
            )
            for source in range(len(self.history.known))
        ]
        evidence = self.weigh_counts(sources, starts, baseline)
        first, last = starts.min(), ends.max()
        nearby = (each for each in self._explained if each.found_at <= last and each.end > first)
        explained = sum(each.complaints.count(starts, ends) * (ends >= each.found_at) for each in nearby)
        return replace(evidence, observed=np.maximum(evidence.observed - explained, 0))

    def weigh_counts(
        self, sources: Sequence[tuple[Counts, Counts | None]], starts: Ints, baseline: Baseline
    ) -> Evidence:
        usual_odds = _USUAL_ODDS.get(self.feature, _USUAL_FEATURE_ODDS)
        return detector.weigh(sources, self._dispersion(starts, baseline), usual_odds, baseline.shortest)

    def counts(
        self,
        source: int,
        starts: Ints,
        ends: Ints,
        baseline: Baseline,
        split: Split | None = None,
        groups: Ints | int = 0,
    ) -> Counts:
        complaints, reviews = self._events(source, split, False)
        observed, total = complaints.count(starts, ends, groups), reviews.count(starts, ends, groups)
        timed_complaints, timed_reviews = self._events(source, split, True)
        if timed_reviews is not reviews:
            # A date without a time could lie anywhere in its day.
            whole_days = (ends - starts) >= DAY
            observed = np.where(whole_days, observed, timed_complaints.count(starts, ends, groups))
            total = np.where(whole_days, total, timed_reviews.count(starts, ends, groups))

        usable = self.history.known[source].without(baseline.left_out)
        past_end = starts if baseline.end is None else np.minimum(starts, baseline.end)
        past = past_end - baseline.length, past_end
        past_complaints = complaints.count_within(usable, *past, groups)
        past_others = reviews.count_within(usable, *past, groups) - past_complaints
        day_before = starts - DAY, starts
        lately = reviews.count(*day_before, groups) - complaints.count(*day_before, groups)
        # An edit moves a review in time and leaves its complaint behind, so a difference can dip below zero.
        others, lately, past_others = np.maximum([total - observed, lately, past_others], 0)
        return Counts(observed, others, ends - starts, lately, past_complaints, past_others, usable.length(*past))

    def _dispersion(self, starts: Ints, baseline: Baseline) -> Floats:
        last_day = (starts if baseline.end is None else np.minimum(starts, baseline.end)) // DAY
        first_day, days = last_day.min(), BASELINE // DAY
        day_starts = np.arange(first_day - days, last_day.max()) * DAY - 1
        daily = np.zeros((3, len(day_starts)))
        for source, known in enumerate(self.history.known):
            usable = known.without(baseline.left_out)
            span = day_starts, day_starts + DAY
            complaints, reviews = (each.count_within(usable, *span) for each in self._events(source, None, False))
            daily += complaints, np.maximum(reviews - complaints, 0), usable.length(*span)
        rows = np.arange(len(day_starts) - days + 1)[:, None] + np.arange(days)
        by_day = detector.day_to_day_dispersion(daily[0][rows], daily[1][rows], daily[2][rows] > DAY / 2)
        by_window: Floats = by_day[last_day - first_day]
        return by_window


def _events_of(
    history: History, feature: str, source: int, split: Split | None, timed_only: bool
) -> tuple[Events, Events]:
    """Of the feature's complaints, and of all reviews."""
    complaints = history.complaints[feature]
    mine = history.events(complaints.at, complaints.review, source, split, timed_only)
    return mine, history.review_events(source, split, timed_only)
