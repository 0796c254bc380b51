"""Queues an app's history for a new label set, newest first and a part at a time, so that intake never waits long."""

from sqlalchemy import literal, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from models.database import Lock, lock, transaction
from models.tables.apps import LabelSet, LabelSetState, label_sets_in_use
from models.tables.scores import Score
from producers.celery_app import Queue, Task, send
from workers.waking import wake_each

_AT_ONCE = 20_000


def wake_history_queue() -> None:
    unfinished = (
        select(LabelSet.app_id).filter_by(state=LabelSetState.NEXT).where(LabelSet.unqueued_before.is_not(None))
    )
    wake_each(Task.QUEUE_HISTORY, Queue.POLLING, unfinished)  # that pool has threads to spare


def queue_history(app_id: int) -> None:
    with transaction() as session:
        lock(session, Lock.INTAKE, app_id)
        in_use = label_sets_in_use(session, app_id)  # none, if the app has been deleted
        for label_set in in_use:
            if label_set.unqueued_before:
                queue_some_history(session, label_set, in_use[0])
    if any(label_set.unqueued_before for label_set in in_use):
        send(Task.QUEUE_HISTORY, Queue.POLLING, app_id)


def queue_some_history(session: Session, label_set: LabelSet, active: LabelSet) -> None:
    """The caller holds the app's intake lock. The active label set has a score for each review with text."""
    left = (Score.label_set_id == active.id) & (Score.counted_at < label_set.unqueued_before)
    times = select(Score.counted_at).where(left).order_by(Score.counted_at.desc())
    if start := session.scalar(times.offset(_AT_ONCE).limit(1)):
        left &= Score.counted_at >= start
    part = select(Score.review_id, literal(label_set.id), Score.counted_at).where(left)
    # Intake has queued those that have arrived or changed since.
    session.execute(
        insert(Score).from_select(["review_id", "label_set_id", "counted_at"], part).on_conflict_do_nothing()
    )
    label_set.unqueued_before = start
