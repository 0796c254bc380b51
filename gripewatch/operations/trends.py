"""How an app's complaints divide over its features and over time, from the daily counts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from math import sqrt
from statistics import median

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from gripewatch.operations.features import live_label_set
from models.database import transaction
from models.records import ALL_COMPLAINTS, CATCH_ALLS, NO_FEATURE
from models.tables.apps import LabelSet
from models.tables.browsing import DailyCount, Outlook, UncountedDay

LONGEST_PERIOD = 36_500  # days
_STEPS = 1, 7, 28
_MOST_POINTS = 120
_USUAL_WEEKS = 5
_FEWEST_MOVING, _LEAST_RISE = 3, 1.25
_DEFINITIONS = {NO_FEATURE: "complaints that fit none of the features", ALL_COMPLAINTS: "reviews with any complaint"}


@dataclass
class Tally:
    reviews: int = 0
    complaints: Counter[str] = field(default_factory=Counter)

    def add(self, reviews: int, complaints: dict[str, int]) -> None:
        self.reviews += reviews
        self.complaints.update(complaints)

    def share(self, feature: str) -> float | None:
        return round(self.complaints[feature] / self.reviews, 5) if self.reviews else None


@dataclass(frozen=True)
class FeatureTrend:
    feature: str
    definition: str
    runbook: str | None
    complaints: int
    share: float | None  # of the period's reviews
    share_before: float | None  # in the period of the same length before it, if the history spans half of that
    trend: list[int]
    complaints_per_day: float | None  # this and the next are the detector's; none while the app is warming up
    hours_to_page: float | None  # for a fivefold rise; also none if the feature is too quiet


@dataclass(frozen=True)
class Trends:
    since: date | None
    until: date | None  # the day of the newest scored review
    counting: bool  # the latest scores are not in these counts yet
    reviews: int
    step_days: int
    starts: list[date]
    review_trend: list[int]
    detectability_at: datetime | None
    features: list[FeatureTrend]  # the most complaints first, and the catch-alls last


@dataclass(frozen=True)
class Mover:
    feature: str
    complaints: int
    usual: float


def app_trends(app_name: str, days: int, only: str | None = None) -> Trends:
    with transaction() as session:
        label_set = live_label_set(session, app_name, having=only)
        until = newest_day(session, label_set)
        by_age = _by_age(session, label_set, until, 2 * days)
        outlook = session.get(Outlook, label_set.id)
        counting = session.scalar(select(UncountedDay.id).filter_by(label_set_id=label_set.id).limit(1)) is not None
    length = min(days, max((age + 1 for age, _, _ in by_age), default=0))
    step = next((each for each in _STEPS if length <= each * _MOST_POINTS), _STEPS[-1])
    whole, before, points = Tally(), Tally(), [Tally() for _ in range(-(-length // step))]
    for age, reviews, complaints in by_age:
        (points[-1 - age // step] if age < days else before).add(reviews, complaints)
    for point in points:
        whole.add(point.reviews, point.complaints)
    is_comparable = any(age >= 1.5 * days for age, _, _ in by_age)

    detectability = {each["feature"]: each for each in outlook.features} if outlook else {}
    catch_alls = [{"name": name, "definition": definition} for name, definition in _DEFINITIONS.items()]
    features = [
        FeatureTrend(
            feature=name,
            definition=each["definition"],
            runbook=each.get("runbook"),
            complaints=whole.complaints[name],
            share=whole.share(name),
            share_before=before.share(name) if is_comparable else None,
            trend=[point.complaints[name] for point in points],
            complaints_per_day=detectability.get(name, {}).get("complaints_per_day"),
            hours_to_page=detectability.get(name, {}).get("hours_to_page"),
        )
        for each in [*sorted(label_set.features, key=lambda each: -whole.complaints[each["name"]]), *catch_alls]
        if only in (None, name := each["name"])
    ]
    starts = [until - timedelta(min((n + 1) * step, length) - 1) for n in reversed(range(len(points)))] if until else []
    return Trends(
        since=starts[0] if starts else None,
        until=until,
        counting=counting,
        reviews=whole.reviews,
        step_days=step,
        starts=starts,
        review_trend=[point.reviews for point in points],
        detectability_at=outlook.made_at if outlook and detectability else None,
        features=features,
    )


def worst_movers(session: Session, label_set: LabelSet, until: date | None, limit: int) -> list[Mover]:
    """A week's complaints, against their median share in the weeks before, which one past spike does not move."""
    weeks = [Tally() for _ in range(1 + _USUAL_WEEKS)]
    for age, reviews, complaints in _by_age(session, label_set, until, 7 * len(weeks)):
        weeks[age // 7].add(reviews, complaints)
    week, before = weeks[0], [each for each in weeks[1:] if each.reviews]
    movers = [
        Mover(feature, count, round(usual, 1))
        for feature, count in week.complaints.items()
        if before and feature not in CATCH_ALLS
        for usual in [median(each.complaints[feature] / each.reviews for each in before) * week.reviews]
        if count >= max(_FEWEST_MOVING, _LEAST_RISE * usual, usual + 2 * sqrt(usual))
    ]
    return sorted(movers, key=lambda each: (each.usual - each.complaints) / sqrt(each.usual + 1))[:limit]


def newest_day(session: Session, label_set: LabelSet) -> date | None:
    return session.scalar(select(func.max(DailyCount.day)).filter_by(label_set_id=label_set.id, version=None))


def _by_age(
    session: Session, label_set: LabelSet, until: date | None, days: int
) -> Sequence[tuple[int, int, dict[str, int]]]:
    """Each day's age, reviews and complaints."""
    if until is None:
        return []
    rows = select(DailyCount.day, DailyCount.reviews, DailyCount.complaints)
    rows = rows.filter_by(label_set_id=label_set.id, version=None)
    found = session.execute(rows.where(DailyCount.day.between(until - timedelta(days - 1), until)))
    return [((until - day).days, reviews, complaints) for day, reviews, complaints in found]
