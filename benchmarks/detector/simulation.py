"""Synthetic histories in which nothing is wrong, with the rhythms and the unevenness of real ones."""

from dataclasses import dataclass, field

import numpy as np

from models.records import NO_FEATURE
from workers.alerting.history import ComplaintColumns, History, ReviewColumns, SourceState
from workers.alerting.periods import DAY, FOREVER, HOUR, Periods

START = 20_000 * DAY


@dataclass
class Stream:
    """Reviews as lists, to which more can be added."""

    features: list[str]
    reviews: list[tuple] = field(default_factory=list)  # in the order of `ReviewColumns`
    complaints: list[tuple] = field(default_factory=list)

    def add(
        self, at, features=(), source="store", version=None, language="en", scored=True, date_only=False, copy_key=0
    ):
        number = len(self.reviews)
        self.reviews.append((number, int(at), scored, date_only, copy_key, source, version, language))
        self.complaints += [(number, int(at), feature, 1.0) for feature in features]

    def history(self, until=FOREVER, coverage=None, settled_until=None):
        """As known at `until`. Each source is covered from its first review, unless `coverage` says otherwise."""
        reviews = [review for review in self.reviews if review[1] <= until]
        times = {}
        for review in reviews:
            times.setdefault(review[5], []).append(review[1])
        sources = {
            name: SourceState(Periods((coverage or {}).get(name, [(min(at) - 1, FOREVER)])), settled_until or max(at))
            for name, at in times.items()
        }
        complaints = list(zip(*self.complaints, strict=True)) or [[]] * 4
        columns = ReviewColumns(*zip(*reviews, strict=True)), ComplaintColumns(*complaints)
        return History([*self.features, NO_FEATURE], *columns, sources)


def ordinary_stream(seed, days, per_day, features, dispersion=0.1, sources=("store",)):
    """Traffic follows the hour and the weekday, and swings by a third from day to day.

    Four reviews in ten complain. Features are Zipf-distributed, and a fifth of complaints name a second one.
    Each feature's rate has its own daily factor, of variance `dispersion`. A new version ships every two weeks.
    """
    chance = np.random.default_rng(seed)
    names = [f"feature {number}" for number in range(features)]
    hours = np.arange(days * 24)
    rhythm = (1 + 0.7 * np.sin(hours * 2 * np.pi / 24)) * np.where(hours // 24 % 7 < 5, 1.15, 0.625)
    traffic = per_day / 24 * rhythm * chance.gamma(9, 1 / 9, days)[hours // 24]
    zipf = 1 / np.arange(1, features + 1)
    shares = {None: 0.6, NO_FEATURE: 0.1} | dict(zip(names, 0.3 * zipf / zipf.sum(), strict=True))
    stream = Stream(names)
    for feature, share in shares.items():
        daily = chance.gamma(1 / dispersion, dispersion, days)[hours // 24] if feature else 1
        hour = np.repeat(hours, chance.poisson(traffic * share * daily))
        since_start = hour * HOUR + chance.integers(0, HOUR, len(hour))
        versions = (since_start - chance.exponential(5 * DAY, len(hour))) // (14 * DAY)
        seconds = np.where(chance.random(len(hour)) < 0.2, chance.choice(features, len(hour), p=zipf / zipf.sum()), -1)
        languages = chance.choice(["en", "es", "de", "ja"], len(hour), p=[0.7, 0.2, 0.07, 0.03]).tolist()
        stores = chance.choice(sources, len(hour)).tolist()
        for at, version, second, language, source in zip(
            since_start, versions, seconds, languages, stores, strict=True
        ):
            about = {feature, names[second]} if feature in names and second >= 0 else {feature} - {None}
            stream.add(START + at, about, source, f"{version:.0f}", language)
    return stream
