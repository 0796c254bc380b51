"""Counts in, a verdict out: a negative-binomial scan over several windows. `docs/detector.md` has the reasons."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc

from models.records import CATCH_ALLS
from workers.alerting.periods import DAY, HOUR, MONTH, Flags, Floats, Ints

WINDOWS = np.array([1, 3, 12, 24, 72, 168]) * HOUR

_FEWEST_COMPLAINTS = 4
_FEWEST_IN_CATCH_ALL = 8  # so that a spike with a feature to its name is found by that name first
_LEAST_RISE = 1.5

_PRIOR_COMPLAINTS = 0.5  # so that a baseline of zero expects little, and not nothing
_PRIOR_DISPERSION = 0.1
_PRIOR_DISPERSION_DAYS = 4.0
_DISPERSION_MARGIN = 0.5
_LEAST_DISPERSION = 0.03
_CONFINED_DISPERSION = 0.15  # one version or language differs from the rest even when all is well
_TRAFFIC_SLACK = 10.0
_SURGE = 4.0
# Several overlapping windows share a feature's budget, and real reviews are more restless than the model.
_SHARE_OF_BUDGET = 1 / 4
_SUDDEN = 12 * HOUR
_CONFINED_SHARE = 0.02


@dataclass(frozen=True)
class Counts:
    """One source's reviews in some windows, and in the baseline of each."""

    complaints: Ints
    others: Ints
    seconds: Ints
    others_the_day_before: Ints
    baseline_complaints: Ints
    baseline_others: Ints
    baseline_seconds: Ints


@dataclass(frozen=True)
class Evidence:
    observed: Ints
    expected: Floats
    spread: Floats  # the variance is `expected + spread * expected ** 2`
    seconds: Ints

    def chance(self) -> Floats:
        """Of at least as many complaints, if nothing has changed."""
        chance = np.ones_like(self.expected)
        above = self.observed > self.expected
        excess = (self.spread * self.expected)[above]
        chance[above] = betainc(self.observed[above], 1 / self.spread[above], excess / (1 + excess))
        return chance

    def false_alarms_per_month(self) -> Floats:
        """How often a window that slides over ordinary reviews climbs this high."""
        crossings = np.maximum((self.observed - self.expected) / (1 + self.spread * self.expected), 1)
        rate = self.chance() * crossings * MONTH / np.maximum(self.seconds, HOUR)
        return np.where(self.observed > self.expected, rate, np.inf)


@dataclass(frozen=True)
class Bar:
    """What a window must clear to be a spike."""

    false_alarms_per_month: float
    fewest: int
    least_rise: float = _LEAST_RISE

    def margins(self, evidence: Evidence, confined: bool = False) -> Floats:
        """Above 1 for a spike, and the higher the surer."""
        # Real complaint rates also drift over days, so a slow rise has to be surer than a sudden one.
        share = _SUDDEN / np.maximum(evidence.seconds, _SUDDEN) * (_CONFINED_SHARE if confined else 1)
        allowed = self.false_alarms_per_month * share
        is_large = evidence.observed >= np.maximum(self.fewest, self.least_rise * evidence.expected)
        return np.where(is_large, allowed / np.maximum(evidence.false_alarms_per_month(), 1e-300), 0)


def bar_for(feature: str, features: int, false_pages_per_month: float) -> Bar:
    """The budget is the whole app's, so its features share it."""
    fewest = _FEWEST_IN_CATCH_ALL if feature in CATCH_ALLS else _FEWEST_COMPLAINTS
    return Bar(false_pages_per_month * _SHARE_OF_BUDGET / features, fewest)


def weigh(
    sources: Sequence[tuple[Counts, Counts | None]], dispersion: Floats, usual_odds: float, shortest_baseline: int
) -> Evidence:
    """Add up the warm sources. Each comes as its whole counts and, for a confined test, those of the part."""
    shape = sources[0][0].complaints.shape
    observed, expected, variance = np.zeros(shape, np.int64), np.zeros(shape), np.zeros(shape)
    for whole, part in sources:
        warm = whole.baseline_seconds >= shortest_baseline
        mean, spread = _expect_in_part(whole, part, usual_odds) if part else _expect(whole, usual_odds)
        # A short baseline is itself only a few days' luck.
        spread = spread + dispersion * DAY / np.maximum(whole.baseline_seconds, DAY)
        observed += (part or whole).complaints * warm
        expected += mean * warm
        variance += spread * mean**2 * warm
    expected = np.maximum(expected, 1e-9)
    return Evidence(observed, expected, dispersion + variance / expected**2, sources[0][0].seconds)


def day_to_day_dispersion(complaints: Floats, others: Floats, usable: Flags) -> Floats:
    """How much more than chance a feature's share varies. Each row holds the days of one baseline."""
    complaints, others = complaints * usable, (others + 1) * usable
    share = complaints.sum(1, keepdims=True) / np.maximum(others.sum(1, keepdims=True), 1)
    mean = np.maximum(others * share, 1e-9)
    by_chance = mean * (1 + share)
    estimate = np.full(share.shape, _PRIOR_DISPERSION)
    for _ in range(2):  # the second round weighs the days by the first one's estimate
        usual = by_chance + estimate * mean**2
        # The cap keeps one unnoticed bad day from dulling the detector for four weeks.
        excess = np.minimum((complaints - mean) ** 2, 16 * usual) - by_chance
        weight = (estimate * mean**2 / usual) ** 2
        total = (weight * excess / mean**2).sum(1, keepdims=True) + _PRIOR_DISPERSION_DAYS * _PRIOR_DISPERSION
        estimate = np.maximum(total / (weight.sum(1, keepdims=True) + _PRIOR_DISPERSION_DAYS), _LEAST_DISPERSION)
    # Four weeks measure it only roughly, and too low a figure costs far more pages than too high a one saves.
    raised: Floats = estimate[:, 0] + _DISPERSION_MARGIN * np.maximum(estimate[:, 0] - _PRIOR_DISPERSION, 0)
    return raised


def _odds(counts: Counts, usual_odds: float) -> Floats:
    """Complaints for each other review."""
    return (counts.baseline_complaints + _PRIOR_COMPLAINTS) / (counts.baseline_others + _PRIOR_COMPLAINTS / usual_odds)


def _by_time(counts: Counts) -> Floats:
    return (counts.baseline_complaints + _PRIOR_COMPLAINTS) * counts.seconds / np.maximum(counts.baseline_seconds, 1)


def _expect(counts: Counts, usual_odds: float) -> tuple[Floats, Floats]:
    """The usual number for a window this long, or more where other reviews rose too, in it or just before."""
    # Half, so that only a surge counts, and not a day that was busy by chance.
    lately = counts.others_the_day_before / 2 * np.minimum(counts.seconds / DAY, 1)
    # In a surge, or after a silence, the usual number says nothing: only the share of these few reviews does.
    per_second = (counts.baseline_complaints + counts.baseline_others) / np.maximum(counts.baseline_seconds, 1)
    is_surge = counts.others + counts.others_the_day_before + 1 > _SURGE * per_second * (counts.seconds + DAY)
    by_traffic = _odds(counts, usual_odds) * (np.maximum(counts.others, lately) + is_surge)
    slack = np.where(is_surge, 1, _TRAFFIC_SLACK)
    spread = 1 / (counts.baseline_complaints + _PRIOR_COMPLAINTS) + 1 / (counts.others + slack)
    return np.maximum(_by_time(counts), by_traffic), spread


def _expect_in_part(whole: Counts, part: Counts, usual_odds: float) -> tuple[Floats, Floats]:
    """A new version has no baseline of its own, so a part is held to the higher of its own odds and the source's."""
    odds = np.maximum(_odds(whole, usual_odds), part.baseline_complaints / (part.baseline_others + 1))
    present = part.complaints + part.others > 0
    spread = 1 / (whole.baseline_complaints + _PRIOR_COMPLAINTS) + 1 / (part.others + 1) + _CONFINED_DISPERSION
    return np.maximum(_by_time(part), odds * (part.others + 1)) * present, spread
