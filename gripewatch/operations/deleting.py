"""Deleting on request: one review, one app, or what is old."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, delete, func, select, text, update
from sqlalchemy.orm import Session

from gripewatch.operations.config import pause
from gripewatch.operations.corrections import review_numbered
from migrations.upgrade import declared_schema
from models.database import Lock, database_time, lock, transaction
from models.tables.apps import App, LabelSet, app_named, users_apps
from models.tables.incidents import Delivery, DeliveryState, StoredIncident
from models.tables.polls import Poll
from models.tables.reviews import Source, StoredReview
from models.tables.scores import Batch
from models.tables.totals import REVIEWS, SCORINGS, Total, totals
from producers.deleted import mark_as_deleted
from producers.review_rows import delete_reviews, load_entries
from workers.alerting.channels.outgoing import CLOSING
from workers.alerting.monitoring import monitor_app
from workers.deleting.quotes import part_of, remove_quotes, restart_what_may_quote
from workers.deleting.retention import horizon_for
from workers.deleting.reviews import delete_in_chunks, hold_app


@dataclass(frozen=True)
class OldReviews:
    app_id: int
    app: str
    horizon: datetime
    count: int


def review_text(app_name: str, review_id: int) -> str:
    with transaction() as session:
        return review_numbered(session, app_named(session, app_name), review_id).text


def delete_review(app_name: str, review_id: int) -> None:
    with transaction() as session:
        app = app_named(session, app_name)
        hold_app(session, app.id)
        (entry,) = load_entries(session, [review_numbered(session, app, review_id).id])
        mark_as_deleted(session, entry)
        delete_reviews(session, [review_id])
        restart_what_may_quote(session, app.id, with_insight=True)
        remove_quotes(session, app.id, part_of(each.text for each in entry.sightings))


def old_reviews(app_name: str | None, keep_days: int) -> list[OldReviews]:
    """Of one app, or of each."""
    with transaction() as session:
        found = []
        for app in [app_named(session, app_name)] if app_name is not None else users_apps(session):
            horizon = horizon_for(session, app.id, keep_days)
            old = select(func.count()).where(StoredReview.app_id == app.id, StoredReview.counted_at < horizon)
            found.append(OldReviews(app.id, app.name, horizon, session.execute(old).scalar_one()))
        return found


def review_count(app_name: str) -> int:
    with transaction() as session:
        return totals(session)[REVIEWS, app_named(session, app_name).id]


def delete_app(app_name: str, on_deleted: Callable[[int], None] = lambda _: None) -> int:
    """Gives the number of notices that wait to close its incidents and alerts. If stopped, it leaves the app paused."""
    with transaction() as session:
        lock(session, Lock.CONFIG)
        app = app_named(session, app_name)
        _stop_watching(session, app)
    for count in delete_in_chunks(app.id):
        on_deleted(count)
    with transaction() as session:
        lock(session, Lock.CONFIG)
        app = app_named(session, app_name)
        _stop_watching(session, app)  # again, in case an `apply` came between
        label_set_ids = session.scalars(select(LabelSet.id).filter_by(app_id=app.id)).all()
        session.execute(delete(Batch).where(Batch.label_set_id.in_(label_set_ids)))  # first, as a scorer does
        delete_reviews(session, session.scalars(select(StoredReview.id).filter_by(app_id=app.id)).all())
        counts = totals(session)
        session.add_all(Total(kind=SCORINGS, owner_id=each, amount=-counts[SCORINGS, each]) for each in label_set_ids)
        closing = _keep_closing_notices(session, app.id)
        _delete_the_rest(session, app.id)
    return closing


def _stop_watching(session: Session, app: App) -> None:
    """With no coverage and no cursor, what is left of its reviews is never taken for a baseline."""
    hold_app(session, app.id)
    pause(session, app)
    monitor_app(session, app, database_time(session))
    session.execute(delete(Poll).filter_by(app_id=app.id))
    session.execute(update(Source).filter_by(app_id=app.id).values(coverage=text("'{}'")))
    session.execute(update(Delivery).where(*_unsent(app.id), ~_closes()).values(state=DeliveryState.SKIPPED))


def _keep_closing_notices(session: Session, app_id: int) -> int:
    """They outlive the app, with no quotes. So do the notices before them, which tell a channel what to close."""
    again = update(Delivery).where(*_unsent(app_id), _closes())
    again = again.values(state=DeliveryState.WAITING, created_at=func.now(), due_at=func.now())
    waiting = session.scalars(again.returning(Delivery.id)).all()
    recent = select(Delivery.subject_id).filter_by(app_id=app_id).where(_closes())
    recent = recent.where(func.greatest(Delivery.due_at, Delivery.sent_at) > func.now() - timedelta(hours=1))
    bare = func.jsonb_set(Delivery.body, "{data}", Delivery.body["data"].op("-")("quotes").op("-")("descriptions"))
    session.execute(update(Delivery).where(Delivery.subject_id.in_(recent)).values(app_id=None, body=bare))
    return len(waiting)


def _unsent(app_id: int) -> tuple[ColumnElement[bool], ...]:
    return Delivery.app_id == app_id, Delivery.state.in_([DeliveryState.WAITING, DeliveryState.FAILED])


def _closes() -> ColumnElement[bool]:
    closes: ColumnElement[bool] = Delivery.body["type"].astext.in_(CLOSING)
    return closes


def _delete_the_rest(session: Session, app_id: int) -> None:
    """From every table that names the app or a part of it, so that none that is added later is forgotten."""
    owners = {"app_id": [app_id]} | {
        column: session.scalars(select(table.id).filter_by(app_id=app_id)).all()
        for column, table in (("label_set_id", LabelSet), ("source_id", Source), ("incident_id", StoredIncident))
    }
    for table in reversed(declared_schema().sorted_tables):
        if column := next((name for name in owners if name in table.c), None):
            session.execute(delete(table).where(table.c[column].in_(owners[column])))
    session.execute(delete(App).filter_by(id=app_id))
