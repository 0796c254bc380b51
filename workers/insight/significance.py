"""Keeps the statements that hold more often than in the baseline, beyond chance."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy.stats import hypergeom

from workers.insight.verifying import Tally, Trial

_FALSE_DESCRIPTIONS = 0.03  # the most that chance may give any description at all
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
    """By Fisher's exact test; the widest gap first, and none that repeats another."""
    here = np.array([len(tally.evidence) for tally in trial.tallies])
    there = np.array([tally.in_baseline for tally in trial.tallies])
    alone = hypergeom.sf(here - 1, trial.reviews + trial.baseline, here + there, trial.reviews)
    # Bonferroni's correction, with shares that the proposer set before any of these reviews was seen.
    promises = np.array([tally.statement.promise for tally in trial.tallies])
    p_values = alone * promises.sum() / promises
    rates, baseline_rates = here / trial.reviews, there / trial.baseline
    # One review is an anecdote, however large the baseline.
    holds = (p_values <= _FALSE_DESCRIPTIONS) & (here > 1)
    holding = list(compress(trial.tallies, holds))

    kept: list[Tally] = []
    descriptions = []
    for at in np.argsort(baseline_rates - rates, kind="stable"):
        tally = trial.tallies[at]
        is_needless = any(_repeats(tally, each) for each in kept) or any(_says_less(tally, each) for each in holding)
        if holds[at] and not is_needless:
            kept.append(tally)
            surest = dict.fromkeys(passage for _, passage in sorted(tally.evidence.values(), reverse=True))
            figures = round(float(rates[at]), 4), round(float(baseline_rates[at]), 4), float(f"{p_values[at]:.2g}")
            descriptions.append(Description(tally.statement.text, *figures, list(surest)[:_EXAMPLES]))
    return descriptions[:_MOST_DESCRIPTIONS]


def _says_less(tally: Tally, other: Tally) -> bool:
    """Whether it only names a subject, of which the other says something that covers a good part of its reviews."""
    if not tally.statement.is_vague or other.statement.is_vague:
        return False
    is_same_subject = tally.statement.phrase.casefold().removesuffix("s") in other.statement.text.casefold()
    return is_same_subject and len(other.evidence) >= len(tally.evidence) / 2


def _repeats(tally: Tally, other: Tally) -> bool:
    """A narrower statement is no repeat: "it crashes when opened" adds to "it crashes"."""
    mine, theirs = tally.evidence.keys(), other.evidence.keys()
    return len(mine & theirs) > _SAME_REVIEWS * len(mine | theirs)
