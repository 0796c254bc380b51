"""Counts mapped reviews by feature and by day, and keeps the best quotes."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, timedelta

from gripewatch.operations.report.mapping import Mapped
from models.records import Feature, Review

_QUOTES = 3
_QUOTE_LENGTHS = range(30, 281)
_MOST_PERIODS = 80
_STARTS: dict[str, Callable[[date], date]] = {
    "day": lambda day: day,
    "week": lambda day: day - timedelta(day.weekday()),
    "month": lambda day: day.replace(day=1),
    "quarter": lambda day: date(day.year, day.month - (day.month - 1) % 3, 1),
    "year": lambda day: date(day.year, 1, 1),
}


@dataclass
class Count:
    by_day: Counter[date | None] = field(default_factory=Counter)
    _quotes: dict[str, tuple[tuple[bool, float], Review]] = field(default_factory=dict)

    @property
    def total(self) -> int:
        return self.by_day.total()

    @property
    def quotes(self) -> list[tuple[str, Review]]:
        ranked = sorted(self._quotes.items(), key=lambda each: each[1][0], reverse=True)
        return [(text, review) for text, (_, review) in ranked]

    def add(self, review: Review, passage: str = "", score: float = 0) -> None:
        self.by_day[review.created_at and review.created_at.astimezone(UTC).date()] += 1
        if passage:
            self._quotes[passage] = (len(passage) in _QUOTE_LENGTHS, score), review
        if len(self._quotes) > _QUOTES:
            del self._quotes[min(self._quotes, key=lambda text: self._quotes[text][0])]


@dataclass
class FeatureCounts:
    feature: Feature
    complaints: Count = field(default_factory=Count)
    mentions: Count = field(default_factory=Count)


@dataclass(frozen=True)
class Calendar:
    """Periods of one length, few enough to draw."""

    unit: str
    starts: list[date]

    def counts(self, count: Count) -> list[int]:
        totals = Counter[date]()
        for day, number in count.by_day.items():
            if day:
                totals[_STARTS[self.unit](day)] += number
        return [totals[start] for start in self.starts]


class Tally:
    def __init__(self, features: Sequence[Feature]) -> None:
        self._by_name = {feature.name: FeatureCounts(feature) for feature in features}
        self.reviews, self.complaining, self.unplaced = Count(), Count(), Count()

    def add(self, mapped: Mapped) -> None:
        review = mapped.review
        self.reviews.add(review)
        if mapped.complains:
            self.complaining.add(review)
        if mapped.complains and not mapped.complaints:
            self.unplaced.add(review, review.text)
        for name in mapped.mentions:
            self._by_name[name].mentions.add(review, "" if mapped.complains else review.text, review.rating or 0)
        for each in mapped.complaints:
            self._by_name[each.feature].complaints.add(review, review.text[each.start : each.end], each.score)

    @property
    def features(self) -> list[FeatureCounts]:
        return sorted(self._by_name.values(), key=lambda each: (-each.complaints.total, -each.mentions.total))

    @property
    def days(self) -> list[date]:
        return sorted(filter(None, self.reviews.by_day))

    def calendar(self) -> Calendar | None:
        """None where the reviews have no dates, or all have the same."""
        if len(days := self.days) < 2:
            return None
        every_day = [days[0] + timedelta(offset) for offset in range((days[-1] - days[0]).days + 1)]
        calendars = [Calendar(unit, sorted(set(map(start_of, every_day)))) for unit, start_of in _STARTS.items()]
        return next((each for each in calendars if len(each.starts) <= _MOST_PERIODS), calendars[-1])
