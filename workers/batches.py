"""Scores one leased batch, and stores the results."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import psycopg2
from sqlalchemy import func, select, update
from sqlalchemy.exc import DBAPIError

from models.database import transaction
from models.errors import GripewatchError
from models.records import Finding
from models.tables.apps import LabelSet
from models.tables.scores import Batch
from producers.celery_app import Queue, Task, send
from producers.intake import wake_dispatcher
from producers.records import storable
from workers.batch_rows import BatchText, load_texts, store_findings
from workers.dispatch import release
from workers.leases import LEASE, renewing
from workers.scoring.loading import loaded_scorer
from workers.scoring.scorer import Scorer


def score_batch(batch_id: int) -> None:
    with transaction() as session:
        label_set = session.scalar(select(LabelSet).join(Batch).where(Batch.id == batch_id, ~Batch.started))
    if label_set is None:
        return  # a repeated message
    # Loaded before the batch counts as started, so that a broken model is never held against a review.
    try:
        scorer = loaded_scorer(label_set.scorer_choice())
    except GripewatchError as error:
        _note(batch_id, error=str(error))
        raise
    if not _note(batch_id, started=True, error=None):
        return
    wake_dispatcher()
    renewal = update(Batch).where(Batch.id == batch_id).values(lease_until=func.now() + LEASE)
    with renewing(renewal), _sparing_the_reviews(batch_id):
        with transaction() as session:
            texts = load_texts(session, batch_id, label_set)
        try:
            findings = score_texts(scorer, texts, label_set)
        except Exception as error:
            _give_back(batch_id, scorer, label_set, f"{type(error).__name__}: {storable(str(error))[:300]}")
            raise
        with transaction() as session:
            queue = store_findings(session, batch_id, label_set, texts, findings)
    if queue == Queue.LIVE:
        send(Task.WATCH_APP, Queue.ALERTING, label_set.app_id)


def _note(batch_id: int, **changes: object) -> bool:
    """Change a batch that nobody has started, and renew its lease."""
    with transaction() as session:
        change = (
            update(Batch).where(Batch.id == batch_id, ~Batch.started).values(lease_until=func.now() + LEASE, **changes)
        )
        return session.scalar(change.returning(Batch.id)) is not None


@contextmanager
def _sparing_the_reviews(batch_id: int) -> Iterator[None]:
    """A full disk, or a schema that is behind, is no review's fault."""
    try:
        yield
    except (DBAPIError, psycopg2.Error) as error:
        cause = getattr(error, "orig", error)
        if not isinstance(cause, psycopg2.DataError | psycopg2.IntegrityError):
            _put_back(batch_id, f"Postgres: {str(cause).splitlines()[0]}")
        raise


def _put_back(batch_id: int, error: str) -> None:
    """Unchanged, to be sent again when its lease runs out."""
    with transaction() as session:
        session.execute(update(Batch).where(Batch.id == batch_id).values(started=False, error=error))


def score_texts(scorer: Scorer, texts: Sequence[BatchText], label_set: LabelSet) -> list[Finding]:
    return scorer.judge(readings_of(scorer, texts), [each.rating for each in texts], label_set.feature_records())


def readings_of(scorer: Scorer, texts: Sequence[BatchText]) -> list[bytes]:
    """Those that are not stored are read now."""
    unread = [each for each in texts if each.unread is not None]
    for each, reading in zip(unread, scorer.read([each.unread or "" for each in unread]), strict=True):
        each.reading = reading
    return [each.reading for each in texts]


def _give_back(batch_id: int, scorer: Scorer, label_set: LabelSet, error: str) -> None:
    try:
        scorer.judge(scorer.read(["It works."]), [None], label_set.feature_records())
    except Exception:
        # The scorer is at fault, not the reviews.
        loaded_scorer.cache_clear()
        _put_back(batch_id, error)
        return
    with transaction() as session:
        release(session, batch_id, error)
    wake_dispatcher()
