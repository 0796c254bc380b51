"""Keeps the daily counts and the detectability that the pages show."""

import time
from collections import defaultdict
from dataclasses import asdict
from datetime import date, datetime, timedelta
from typing import Any

from sqlalchemy import delete, exists, func, insert, select, text, update
from sqlalchemy.orm import Session

from models.database import Lock, database_time, transaction, try_lock
from models.records import ALL_COMPLAINTS
from models.tables.apps import CANARY_APP, App, LabelSet, LabelSetState
from models.tables.browsing import DailyCount, Outlook, UncountedDay
from producers.celery_app import Queue, Task
from producers.search_index import index_reviews
from workers.alerting.stored_detectability import stored_detectability
from workers.waking import wake_each

_DAYS_AT_ONCE = 30
_INDEXED_AT_ONCE = 5000
_LONGEST_TURN_SECONDS = 20
_REST = 50  # times as long as working out the detectability took

# A review's first complaint stands for it among "all complaints". The + 0 is `models.bulk.unindexed`.
IS_FIRST_COMPLAINT = """NOT EXISTS (
    SELECT FROM complaints AS other
    WHERE other.review_id = complaints.review_id AND other.label_set_id + 0 = complaints.label_set_id
      AND (other.counted_at, other.feature) < (complaints.counted_at, complaints.feature) OFFSET 0
)"""
_DAYS = "unnest(CAST(:days AS date[])) AS day"
_ON_THE_DAY = """label_set_id = :label_set
    AND counted_at >= CAST(day AS timestamp) AT TIME ZONE 'UTC'
    AND counted_at < CAST(day + 1 AS timestamp) AT TIME ZONE 'UTC'"""
# Each OFFSET 0 forces index probes. Statistics lag behind an import, and would suggest full scans.
_COUNTS = text(f"""
    SELECT day, review.version, found.feature, count(*), count(*) FILTER (WHERE found.is_first)
    FROM {_DAYS}, LATERAL (
        SELECT review_id, NULL AS feature, false AS is_first FROM scores WHERE {_ON_THE_DAY} AND state = 'scored'
        UNION ALL SELECT review_id, feature, {IS_FIRST_COMPLAINT} FROM complaints WHERE {_ON_THE_DAY} OFFSET 0
    ) AS found, LATERAL (SELECT version FROM reviews WHERE id = found.review_id OFFSET 0) AS review
    GROUP BY 1, 2, 3
""")
_UNINDEXED = text(f"""
    SELECT review_id FROM {_DAYS},
        LATERAL (SELECT review_id FROM scores WHERE {_ON_THE_DAY} AND state = 'scored' OFFSET 0) AS scored
    WHERE NOT EXISTS (SELECT FROM search_entries WHERE review_id = scored.review_id OFFSET 0)
    ORDER BY review_id
""")


def wake_counting() -> None:
    is_due = ~exists().where(Outlook.label_set_id == LabelSet.id, Outlook.due_at > func.now())
    has_changed = select(UncountedDay.id).where(UncountedDay.label_set_id == LabelSet.id).limit(1).scalar_subquery()
    is_shown = (LabelSet.state == LabelSetState.ACTIVE) & (App.name != CANARY_APP)
    wanting = select(LabelSet.id).join(App).where(has_changed.is_not(None) | (is_shown & is_due))
    wake_each(Task.COUNT, Queue.POLLING, wanting)  # that pool has threads to spare, and no page waits on it


def count(label_set_id: int) -> None:
    """The newest days first, for one turn."""
    deadline = time.monotonic() + _LONGEST_TURN_SECONDS
    while time.monotonic() < deadline:
        with transaction() as session:
            if not try_lock(session, Lock.COUNT, label_set_id):
                return
            label_set = session.get(LabelSet, label_set_id)
            if label_set is None or label_set.state == LabelSetState.RETIRED:
                for table in UncountedDay, DailyCount, Outlook:
                    session.execute(delete(table).where(table.label_set_id == label_set_id))
                return
            if _count_some_days(session, label_set_id) < _DAYS_AT_ONCE:
                break
    _renew_outlook(label_set_id)


def _count_some_days(session: Session, label_set_id: int) -> int:
    mine = UncountedDay.label_set_id == label_set_id
    newest = select(UncountedDay.day).distinct().where(mine).order_by(UncountedDay.day.desc())
    if not (days := session.scalars(newest.limit(_DAYS_AT_ONCE)).all()):
        return 0
    # Before counting, so that a change that the count misses keeps its note.
    session.execute(delete(UncountedDay).where(mine, UncountedDay.day.in_(days)))
    session.execute(delete(DailyCount).where(DailyCount.label_set_id == label_set_id, DailyCount.day.in_(days)))
    which = {"label_set": label_set_id, "days": list(days)}
    rows: dict[tuple[date, str | None], dict[str | None, int]] = defaultdict(lambda: defaultdict(int))
    for day, version, feature, total, firsts in session.execute(_COUNTS, which):
        for key in {(day, None), (day, version)}:
            rows[key][feature] += total
            rows[key][ALL_COMPLAINTS] += firsts
    counts: list[dict[str, Any]] = [
        {"day": day, "version": version, "reviews": each.pop(None, 0), "complaints": each}
        for (day, version), each in rows.items()
    ]
    if counts:
        session.execute(insert(DailyCount).values(label_set_id=label_set_id), counts)
    unindexed = session.scalars(_UNINDEXED, which).all()
    for start in range(0, len(unindexed), _INDEXED_AT_ONCE):
        with transaction() as brief:  # a scorer may be waiting to replace one of these
            index_reviews(brief, label_set_id, unindexed[start : start + _INDEXED_AT_ONCE], replace=False)
    session.execute(update(Outlook).filter_by(label_set_id=label_set_id).values(due_at=Outlook.rest_until))
    return len(days)


def _renew_outlook(label_set_id: int) -> None:
    with transaction() as session:
        label_set, started = session.get_one(LabelSet, label_set_id), database_time(session)
        if not try_lock(session, Lock.COUNT, label_set_id) or not _is_due(session, label_set, started):
            return
        features = [asdict(each) for each in stored_detectability(session, label_set, started)]
        now = database_time(session)
        times = {"made_at": now, "rest_until": now + (now - started) * _REST, "due_at": now + timedelta(days=1)}
        session.merge(Outlook(label_set_id=label_set_id, features=features, **times))


def _is_due(session: Session, label_set: LabelSet, now: datetime) -> bool:
    outlook = session.get(Outlook, label_set.id)
    return label_set.state == LabelSetState.ACTIVE and (outlook is None or outlook.due_at <= now)
