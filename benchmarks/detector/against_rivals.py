"""Injects spikes and ramps into real streams, and sets the detector beside its rivals at an equal false-page rate.

python -m benchmarks.detector.against_rivals [--seed 0]
"""

import argparse
from dataclasses import dataclass
from functools import partial

import numpy as np

from benchmarks.detector.real_streams import RealStream, real_streams
from benchmarks.detector.simulation import Stream
from models.records import CATCH_ALLS, DEFAULT_FALSE_PAGES_PER_MONTH
from workers.alerting.history import Split
from workers.alerting.incidents import advance, follow
from workers.alerting.periods import DAY, HOUR
from workers.alerting.rivals import ears, pages_from, sentry
from workers.alerting.series import Series

TRIALS = 100  # of each shape, in each stream
FLOORS = (1, 3, 4, 5, 6, 8, 10)  # the fewest complaints in the rival's own bin, tuned along with its threshold
VARIANTS = {
    "Sentry's rule": [
        (f"zero-filled: {filled}", partial(sentry, zero_filled=filled), HOUR) for filled in (False, True)
    ],
    "EARS": [
        (f"C{variant}, deviation at least {least}", partial(ears, variant=variant, least_deviation=least), DAY)
        for variant in (1, 2, 3)
        for least in (0, 0.25, 0.5, 1, 2)
    ],
}


@dataclass
class Trial:
    stream: RealStream
    shape: str
    feature: str
    start: int
    end: int
    added: np.ndarray

    def outcome(self, pages):
        """Injected reviews and hours until the first page, or nothing for a miss."""
        first = min((at for at in pages if self.start <= at <= self.end), default=None)
        return first and (int((self.added <= first).sum()), (first - self.start) / HOUR)


def draw_trials(stream, chance):
    """A spike adds four times the usual rate for 6 to 48 hours; a ramp climbs to that over 14 days.

    At least 8 and 20 complaints are added on average, so that a quiet feature's trial can be caught at all.
    """
    history = stream.history
    features = [name for name in history.features if name not in CATCH_ALLS]
    weights = np.sqrt([len(history.complaints[name].at) for name in features])
    trials = []
    while len(trials) < 2 * TRIALS:
        shape = ("spike", "ramp")[len(trials) % 2]
        length = int(chance.uniform(6, 48) * HOUR) if shape == "spike" else 14 * DAY
        start = int(chance.integers(history.at[0] + 9 * DAY, history.at[-1] - length))
        past = max(start - 28 * DAY, int(history.at[0]))
        if not stream.is_quiet(start - 3 * DAY, start + length) or np.ptp(history.at.searchsorted([past, start])) < 30:
            continue
        feature = str(chance.choice(features, p=weights / weights.sum()))
        usual = len(history.complaints[feature].between(past, start).at) / (start - past) * length
        count = chance.poisson(max(4 * usual, 8) if shape == "spike" else max(2 * usual, 20))
        offsets = chance.random(count) ** (1 if shape == "spike" else 0.5)
        trials.append(
            Trial(stream, shape, feature, start, start + length, np.sort(start + offsets * length).astype(np.int64))
        )
    return trials


def our_pages(trial):
    """Only the injected feature counts, as for the rivals. An added review has its neighbour's version and language."""
    history = trial.stream.history
    first, last = history.at.searchsorted([trial.start - 64 * DAY, trial.end + 1])
    complaining = set(history.complaints[trial.feature].review.tolist())

    def details(review):
        return {
            split: [*history.names[split], None][history.codes[split][review]]
            for split in (Split.VERSION, Split.LANGUAGE)
        }

    stream = Stream([name for name in history.features if name not in CATCH_ALLS])
    for review in range(first, last):
        stream.add(history.at[review], [trial.feature] * (review in complaining), **details(review))
    for at in trial.added:
        stream.add(at, [trial.feature], **details(history.at.searchsorted(at) - 1))
    series = Series(stream.history(), trial.feature)
    spikes = follow(series, [], trial.start - 28 * DAY, trial.end, DEFAULT_FALSE_PAGES_PER_MONTH)
    return [spike.found_at for spike in spikes]


def statistics(rule, size, times, stream):
    """The rule's statistic at each complaint, and the count in its bin so far."""
    bins = times // size
    return times, rule(times, int(stream.history.at[0])), np.arange(len(bins)) - bins.searchsorted(bins) + 1


def alarms(measured, floor, threshold):
    times, statistic, so_far = measured
    return times[(statistic >= threshold) & (so_far >= floor)]


def lowest_threshold(untouched, floor, allowed):
    """Lowered until the next step would exceed our false pages."""
    values = np.concatenate([each[1][each[2] >= floor] for _, by_feature in untouched for each in by_feature.values()])
    candidates = np.unique(values)[::-1]
    best = np.inf
    for threshold in candidates[np.unique(np.geomspace(1, len(candidates), 150).astype(int)) - 1]:
        false_pages = sum(
            stream.is_quiet(at, at)
            for stream, by_feature in untouched
            for at, _ in pages_from({name: alarms(each, floor, threshold) for name, each in by_feature.items()})
        )
        if false_pages > allowed:
            break
        best = threshold
    return best


def tuned_rivals(streams, trials, allowed):
    """Every setting of each rival at our false-page rate, with its outcomes."""
    for rival, variants in VARIANTS.items():
        for label, rule, size in variants:
            untouched = [
                (
                    stream,
                    {
                        name: statistics(rule, size, each.at, stream)
                        for name, each in stream.history.complaints.items()
                        if name not in CATCH_ALLS
                    },
                )
                for stream in streams
            ]
            injected = []
            for trial in trials:
                usual = trial.stream.history.complaints[trial.feature].between(trial.start - 20 * DAY, trial.end).at
                times, statistic, so_far = statistics(
                    rule, size, np.sort(np.concatenate([usual, trial.added])), trial.stream
                )
                injected.append((times, np.where(times > trial.start - 8 * DAY, statistic, -np.inf), so_far))
            for floor in FLOORS:
                threshold = lowest_threshold(untouched, floor, allowed)
                pages = (pages_from({"": alarms(each, floor, threshold)}) for each in injected)
                outcomes = [trial.outcome(at for at, _ in each) for trial, each in zip(trials, pages, strict=True)]
                yield rival, f"{label}, floor {floor}, threshold {threshold:.3g}", outcomes


def row(name, trials, outcomes):
    cells = [name]
    for shape in "spike", "ramp", None:
        mine = [outcome for trial, outcome in zip(trials, outcomes, strict=True) if shape in (None, trial.shape)]
        reviews, hours = np.median([each for each in mine if each] or [(np.nan, np.nan)], axis=0)
        cells.append(f"{mine.count(None)} of {len(mine)}" + (f"; {reviews:g} reviews, {hours:.0f} h" if shape else ""))
    return f"| {' | '.join(cells)} |"


def our_false_pages(streams):
    return sum(
        stream.is_quiet(incident.found_at, incident.found_at)
        for stream in streams
        for incident in advance(stream.history, [], 0, int(stream.history.at[-1]), DEFAULT_FALSE_PAGES_PER_MONTH)
    )


def compare(streams, seed):
    chance = np.random.default_rng(seed)
    trials = [trial for stream in streams for trial in draw_trials(stream, chance)]
    allowed = our_false_pages(streams)
    print(f"Each rule has at most {allowed} pages outside the known events, on the untouched streams together.\n")
    print("| Rule | Spikes: missed; median delay | Ramps: missed; median delay | All missed |\n|---|---|---|---|")
    print(row("gripewatch", trials, [trial.outcome(our_pages(trial)) for trial in trials]))
    settings = list(tuned_rivals(streams, trials, allowed))
    for rival in VARIANTS:
        _, label, outcomes = min((each for each in settings if each[0] == rival), key=lambda each: each[2].count(None))
        print(row(f"{rival} ({label})", trials, outcomes))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    compare(real_streams(), parser.parse_args().seed)
