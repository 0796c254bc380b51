"""Leases batches of waiting reviews in Postgres, a few for each app in turn, and sends a message for each."""

from datetime import datetime
from itertools import accumulate, takewhile

from sqlalchemy import ColumnElement, any_, case, delete, exists, func, select, update
from sqlalchemy.orm import Session

from models.bulk import among, unindexed
from models.database import Lock, database_time, lock, transaction
from models.records import LIVE_AGE
from models.tables.apps import App, LabelSet, LabelSetState
from models.tables.reviews import StoredReview
from models.tables.scores import Batch, Reading, Score, ScoreState
from producers.celery_app import Queue, Task, send
from workers.leases import LEASE

MAX_ATTEMPTS = 5

_UNSTARTED_LEASE = LEASE / 2  # no work is under way, so asking again wastes none
_UNSTARTED_PER_APP = 2  # in each queue; a worker that starts one makes room for the next
# A new review may wait for four live batches (one running, two unstarted, its own), or for one of the backfill.
_BATCH_TOKENS = {Queue.LIVE: 6000, Queue.BACKFILL: 24_000}
_MOST_TOKENS_COUNTED = 1000
_TOKENS_IF_ALREADY_READ = 6
_ENTAILMENT_COST = 10  # for each feature, against the default scorer
_REVIEWS_AFTER_A_FAILURE = 16  # and after another, one by one, so that the bad review stands alone
_WAITING = select(Score.counted_at).filter_by(state=ScoreState.WAITING).order_by(Score.label_set_id, Score.counted_at)
# The order keeps Postgres to the index of waiting scores, whatever its statistics say.
_ANY_WORK = select(exists(Batch.id) | _WAITING.limit(1).scalar_subquery().is_not(None))


def dispatch(crashed_batch: int | None = None) -> None:
    """A batch that took its scorer down need not wait for its lease to run out."""
    with transaction() as session:
        if not session.scalar(_ANY_WORK):
            return
        lock(session, Lock.DISPATCH)
        now = database_time(session)
        abandoned = select(Batch).where(Batch.started, (Batch.lease_until < now) | (Batch.id == crashed_batch))
        for batch in session.scalars(abandoned.with_for_update(skip_locked=True)):
            release(session, batch.id, "the scorer stopped while it held this review")
        batches = [
            each
            for queue in (Queue.LIVE, Queue.BACKFILL)
            for each in _lost(session, queue, now) + _lease(session, queue, now)
        ]
    for batch in batches:
        send(Task.SCORE_BATCH, Queue(batch.queue), batch.id)


def release(session: Session, batch_id: int, error: str | None) -> None:
    """Put a batch's reviews back in the queue. An error counts against each of them."""
    changes: dict[str, object] = {"batch_id": None}
    if error:
        state = case((Score.attempts + 1 >= MAX_ATTEMPTS, ScoreState.FAILED.value), else_=Score.state)
        changes |= {"attempts": Score.attempts + 1, "error": error, "state": state}
    lock_scores(session, batch_id)
    session.execute(update(Score).where(Score.batch_id == batch_id).values(changes))
    session.execute(delete(Batch).where(Batch.id == batch_id))


def lock_scores(session: Session, batch_id: int) -> set[int]:
    """The reviews that a batch still holds. Intake locks in the same order."""
    held = select(Score.review_id).where(Score.batch_id == batch_id).order_by(Score.review_id).with_for_update()
    return set(session.scalar(select(func.array_agg(held.subquery().c.review_id))) or ())


def _lost(session: Session, queue: Queue, now: datetime) -> list[Batch]:
    """Expired batches that nobody started. Those whose messages still wait are not sent twice."""
    lost = select(Batch).where(Batch.queue == queue, ~Batch.started, Batch.lease_until < now).order_by(Batch.id)
    expired = list(session.scalars(lost.with_for_update(skip_locked=True)))
    for batch in expired:
        batch.lease_until = now + _UNSTARTED_LEASE
    return expired


def _lease(session: Session, queue: Queue, now: datetime) -> list[Batch]:
    is_live = Score.counted_at > now - LIVE_AGE
    free = (
        (Score.state == ScoreState.WAITING) & Score.batch_id.is_(None) & (is_live if queue is Queue.LIVE else ~is_live)
    )
    unstarted = select(func.count()).where(Batch.label_set_id == LabelSet.id, Batch.queue == queue, ~Batch.started)
    newest_free = (
        select(Score.counted_at).where(Score.label_set_id == LabelSet.id, free).order_by(Score.counted_at.desc())
    )
    wanting = (
        select(LabelSet, unstarted.scalar_subquery())
        .join(App)
        .where(
            ~App.paused, LabelSet.state != LabelSetState.RETIRED, newest_free.limit(1).scalar_subquery().is_not(None)
        )
    )
    label_sets = session.execute(wanting).all()
    leased = (
        _lease_one(session, label_set, queue, free, now)
        for turn in range(_UNSTARTED_PER_APP)
        for label_set, waiting in label_sets
        if waiting <= turn
    )
    return [batch for batch in leased if batch]


def _lease_one(
    session: Session, label_set: LabelSet, queue: Queue, free: ColumnElement[bool], now: datetime
) -> Batch | None:
    mine = (Score.label_set_id == label_set.id) & free
    if not (review_ids := _next_reviews(session, label_set, mine, _BATCH_TOKENS[queue])):
        return None
    session.add(batch := Batch(label_set_id=label_set.id, queue=queue, lease_until=now + _UNSTARTED_LEASE))
    session.flush()
    is_mine = unindexed(Score.label_set_id) == label_set.id
    chosen = select(Score.review_id).where(is_mine, free, among(Score.review_id, review_ids))
    unlocked = chosen.with_for_update(skip_locked=True).correlate(None).scalar_subquery()
    taken = Score.review_id == any_(func.array(unlocked))
    session.execute(update(Score).where(is_mine, taken).values(batch_id=batch.id))
    return batch


def _next_reviews(session: Session, label_set: LabelSet, mine: ColumnElement[bool], budget: int) -> list[int]:
    """The newest, up to a budget of tokens."""
    size = select(func.octet_length(StoredReview.text)).where(StoredReview.id == Score.review_id).scalar_subquery()
    tokens: ColumnElement[int] = func.least(size // 4 + _TOKENS_IF_ALREADY_READ, _MOST_TOKENS_COUNTED)
    most = budget // _TOKENS_IF_ALREADY_READ
    if label_set.scorer_choice().name == "reference":
        tokens *= _ENTAILMENT_COST * len(label_set.features)
    elif label_set.version > 1:
        tokens = case((exists().where(Reading.review_id == Score.review_id), _TOKENS_IF_ALREADY_READ), else_=tokens)
    else:
        most //= 4
    newest = select(Score.review_id, Score.attempts, tokens).where(mine).order_by(Score.counted_at.desc()).limit(most)
    rows = session.connection().execute(newest).all()
    if not rows:
        return []
    attempts = rows[0].attempts
    alike = [row for row in rows if row.attempts == attempts][: {0: most, 1: _REVIEWS_AFTER_A_FAILURE}.get(attempts, 1)]
    fitting = len(list(takewhile(lambda total: total <= budget, accumulate(row[2] for row in alike))))
    return [row.review_id for row in alike[: max(fitting, 1)]]
