"""Deletes what is older than an app keeps. The horizon moves first, so that the gap is unknown, and never zero."""

import time
from collections.abc import Iterator
from datetime import datetime, timedelta

from sqlalchemy import delete, func, select, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from models.database import Lock, database_time, lock, transaction, try_lock
from models.tables.incidents import Delivery, DeliveryState
from models.tables.retentions import Retention
from models.tables.reviews import DeletedSighting, Source, StoredReview
from producers.celery_app import Queue, Task
from workers.alerting.periods import moment
from workers.alerting.stored_history import CONTEXT, REACH
from workers.alerting.watch import known_incidents
from workers.deleting.quotes import remove_quotes, restart_what_may_quote, written_before
from workers.deleting.reviews import delete_in_chunks
from workers.waking import wake_each

_EVERY = timedelta(days=1)
_LONGEST_TURN_SECONDS = 60


def keep_for(session: Session, app_id: int, days: int | None) -> None:
    """As the config says. What has been pruned stays so, whatever the new period."""
    if (retention := session.get(Retention, app_id)) is None and days:
        session.add(retention := Retention(app_id=app_id))
    if retention and retention.keep_days != days:
        retention.keep_days, retention.due_at = days, database_time(session) if days else None


def horizon_for(session: Session, app_id: int, days: int) -> datetime:
    """Earlier than asked while a spike that goes on needs its baseline."""
    now = database_time(session)
    _, incidents = known_incidents(session, app_id, now - REACH)
    onsets = (spike.onset for each in incidents if each.last_spike.ended_at is None for spike in each.spikes)
    return min([now - timedelta(days=days), *(moment(onset) - CONTEXT for onset in onsets)])


def prune(app_id: int, horizon: datetime) -> Iterator[int]:
    """Gives the size of each chunk of reviews. It is safe to stop at any point, and to run again."""
    with transaction() as session:
        lock(session, Lock.INTAKE, app_id)
        moved = insert(Retention).values(app_id=app_id, horizon=horizon)
        later = {"horizon": func.greatest(Retention.horizon, horizon)}
        moved = moved.on_conflict_do_update(index_elements=[Retention.app_id], set_=later)
        horizon = session.scalar(moved.returning(Retention.horizon)) or horizon
        kept = Source.coverage.op("*")(func.tstzmultirange(func.tstzrange(horizon, None)))
        session.execute(update(Source).filter_by(app_id=app_id).values(coverage=kept))
    yield from delete_in_chunks(app_id, StoredReview.counted_at < horizon)
    with transaction() as session:
        lock(session, Lock.MONITOR, app_id)
        lock(session, Lock.WATCH, app_id)
        restart_what_may_quote(session, app_id, with_insight=False)  # insight reads only what the detector needs
        remove_quotes(session, app_id, written_before(horizon))
        # A mark that has an id stays, since that review may yet be edited.
        session.execute(
            delete(DeletedSighting)
            .filter_by(app_id=app_id, external_id=None)
            .where(DeletedSighting.counted_at < horizon)
        )


def wake_pruning() -> None:
    with transaction() as session:
        _forget_deleted_apps_notices(session)
    due = select(Retention.app_id).where(Retention.due_at <= func.now())
    wake_each(Task.PRUNE, Queue.POLLING, due)  # that pool has threads to spare


def prune_if_due(app_id: int) -> None:
    """For one turn. What is left stays due."""
    deadline = time.monotonic() + _LONGEST_TURN_SECONDS
    with transaction() as guard:
        if not try_lock(guard, Lock.PRUNE):  # one app at a time, so that polls keep their threads
            return
        with transaction() as session:
            due = select(Retention.keep_days).where(Retention.app_id == app_id, Retention.due_at <= func.now())
            if not (days := session.scalar(due)):
                return
            horizon = horizon_for(session, app_id, days)
        if all(time.monotonic() < deadline for _ in prune(app_id, horizon)):
            guard.execute(update(Retention).filter_by(app_id=app_id, keep_days=days).values(due_at=func.now() + _EVERY))


def _forget_deleted_apps_notices(session: Session) -> None:
    """Once they have closed what was open."""
    is_done = ~func.bool_or(Delivery.state == DeliveryState.WAITING)
    is_old = func.max(func.greatest(Delivery.due_at, Delivery.sent_at)) < func.now() - _EVERY
    over = select(Delivery.subject_id).filter_by(app_id=None).group_by(Delivery.subject_id).having(is_done, is_old)
    session.execute(delete(Delivery).where(Delivery.app_id.is_(None), Delivery.subject_id.in_(over)))
