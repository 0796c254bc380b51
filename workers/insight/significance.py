"""Keeps the statements that hold more often than in the baseline, beyond chance."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import hypergeom

from workers.insight.verifying import Tally, Trial

_FALSE_DESCRIPTIONS = 0.02  # the most that chance may give any description at all
_MOST_DESCRIPTIONS = 5
_SAME_REVIEWS = 0.7
_EXAMPLES = 3


@dataclass(frozen=True, slots=True)
class Description:
    text: str
    rate: float
    baseline_rate: float
    p_value: float  # allowing for all the statements that were tried
    examples: list[str]


def significant(trial: Trial) -> list[Description]:
    """By Fisher's exact test with Holm's correction; the widest gap first, and none that repeats another."""
    here = np.array([len(tally.evidence) for tally in trial.tallies])
    there = np.array([tally.in_baseline for tally in trial.tallies])
    alone = hypergeom.sf(here - 1, trial.reviews + trial.baseline, here + there, trial.reviews)
    order = np.argsort(alone)
    p_values = np.empty(len(order))
    p_values[order] = np.maximum.accumulate(alone[order] * np.arange(len(order), 0, -1))
    rates, baseline_rates = here / trial.reviews, there / trial.baseline

    kept: list[Tally] = []
    descriptions = []
    for at in np.argsort(baseline_rates - rates, kind="stable"):
        tally = trial.tallies[at]
        # One review is an anecdote, however large the baseline.
        if p_values[at] <= _FALSE_DESCRIPTIONS and here[at] > 1 and not any(_repeats(tally, each) for each in kept):
            kept.append(tally)
            surest = dict.fromkeys(passage for _, passage in sorted(tally.evidence.values(), reverse=True))
            figures = round(float(rates[at]), 4), round(float(baseline_rates[at]), 4), float(f"{p_values[at]:.2g}")
            descriptions.append(Description(tally.statement.text, *figures, list(surest)[:_EXAMPLES]))
    return descriptions[:_MOST_DESCRIPTIONS]


def _repeats(tally: Tally, other: Tally) -> bool:
    """A narrower statement is no repeat: "it crashes when opened" adds to "it crashes"."""
    mine, theirs = tally.evidence.keys(), other.evidence.keys()
    return len(mine & theirs) > _SAME_REVIEWS * len(mine | theirs)
