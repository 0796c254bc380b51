"""An app's versions, and one against another, from the daily counts."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Float, cast, func, select

from gripewatch.operations.features import live_label_set
from gripewatch.operations.paging import cut, key_in
from gripewatch.operations.trends import Tally, newest_day
from models.database import transaction
from models.errors import NotFoundError
from models.records import CATCH_ALLS
from models.tables.browsing import DailyCount
from workers.alerting.releases import FeatureVerdict, Verdict, verdict_on

_KEY = TypeAdapter(tuple[float, str])


@dataclass(frozen=True)
class Version:
    version: str
    reviews: int
    complaints: int
    first_day: date


@dataclass(frozen=True)
class VersionPage:
    versions: list[Version]
    next_cursor: str | None


@dataclass(frozen=True)
class Comparison:
    version: str
    against: str
    verdict: Verdict
    features: list[FeatureVerdict]  # the worse ones first, then by how far their share rose


def list_versions(app_name: str, days: int, feature: str, limit: int, cursor: str | None = None) -> VersionPage:
    """Those reviewed in the period. The newest is the one whose reviews are the youngest on average."""
    with transaction() as session:
        label_set = live_label_set(session, app_name, having=feature)
        if (until := newest_day(session, label_set)) is None:
            return VersionPage([], None)
        reviews, complaints = func.sum(DailyCount.reviews), func.sum(DailyCount.complaints[feature].as_integer())
        age = cast(func.sum((until - DailyCount.day) * DailyCount.reviews), Float) / reviews
        query = select(age, DailyCount.version, reviews, func.coalesce(complaints, 0), func.min(DailyCount.day))
        query = query.filter_by(label_set_id=label_set.id).where(
            DailyCount.version.is_not(None), DailyCount.day > until - timedelta(days)
        )
        rows: list[tuple[Any, ...]] = sorted(
            map(tuple, session.execute(query.group_by(DailyCount.version).having(reviews > 0)))
        )
    if cursor:
        after = key_in(cursor, _KEY)
        rows = [row for row in rows if row[:2] > after]
    rows, next_cursor = cut(rows, limit, lambda row: row[:2])
    return VersionPage([Version(*row[1:]) for row in rows], next_cursor)


def compare_versions(app_name: str, version: str, against: str) -> Comparison:
    """On all the reviews of each."""
    tallies = {version: Tally(), against: Tally()}
    with transaction() as session:
        label_set = live_label_set(session, app_name)
        rows = select(DailyCount.version, DailyCount.reviews, DailyCount.complaints)
        rows = rows.filter_by(label_set_id=label_set.id).where(DailyCount.version.in_(tallies))
        for name, reviews, complaints in session.execute(rows):
            tallies[name or ""].add(reviews, complaints)
    for name, tally in tallies.items():
        if not tally.reviews:
            raise NotFoundError(f"{app_name} has no scored review of version {name!r}")
    names, new, old = [*(each["name"] for each in label_set.features), *CATCH_ALLS], tallies[version], tallies[against]
    features = [
        FeatureVerdict(name, verdict_on(*counts, len(names)), *counts)
        for name in names
        for counts in [(min(new.complaints[name], new.reviews), new.reviews, old.complaints[name], old.reviews)]
    ]
    worst = min((each.verdict for each in features), key=list(Verdict).index)
    features.sort(
        key=lambda e: (e.verdict != Verdict.WORSE, e.complaints_before / old.reviews - e.complaints / new.reviews)
    )
    return Comparison(version, against, worst, features)
