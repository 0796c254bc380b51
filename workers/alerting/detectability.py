"""How soon the detector would catch a fivefold rise in each feature."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from workers.alerting.detector import WINDOWS, bar_for
from workers.alerting.history import History, Split
from workers.alerting.periods import DAY, HOUR
from workers.alerting.series import Series
from workers.alerting.spikes import Spike, baseline_after

RISE = 5


@dataclass(frozen=True)
class Detectability:
    feature: str
    complaints_per_day: float
    hours_to_page: float | None  # none if it is too quiet to page within a week


def detectability(
    history: History, spikes: Sequence[Spike], now: int, false_pages_per_month: float, delays: Mapping[str, float]
) -> list[Detectability]:
    """For a rise that starts now and keeps its average pace. `delays` holds the sources' delays, in seconds."""
    lasted = np.arange(1, WINDOWS[-1] // HOUR + 1)[:, None] * HOUR
    starts, ends = np.broadcast_arrays(np.full_like(lasted, now), now + WINDOWS)
    results = []
    for feature in history.features:
        series = Series(history, feature)
        baseline = baseline_after([spike for spike in spikes if spike.feature == feature])
        sources, rates = [], []
        for source in range(len(history.known)):
            counts = series.counts(source, starts, ends, baseline)
            length = np.maximum(counts.baseline_seconds, baseline.shortest)
            rate = counts.baseline_complaints / length
            complaints = (rate * (WINDOWS + (RISE - 1) * np.minimum(lasted, WINDOWS))).astype(np.int64)
            others = (counts.baseline_others / length * WINDOWS).astype(np.int64)
            sources.append(
                (replace(counts, complaints=complaints, others=others, others_the_day_before=others * 0), None)
            )
            rates.append(float(rate[0, 0]))
        bar = bar_for(feature, len(history.features), false_pages_per_month)
        caught = (bar.margins(series.weigh_counts(sources, starts, baseline)) > 1).any(1)
        delay = delays.get(history.names[Split.SOURCE][int(np.argmax(rates))], 0)
        hours = round((int(lasted[caught.argmax(), 0]) + delay) / HOUR, 1) if caught.any() else None
        results.append(Detectability(feature, round(sum(rates) * DAY, 2), hours))
    return results
