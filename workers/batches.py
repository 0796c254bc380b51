"""Scores one leased batch, and stores the results."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from psycopg2.errors import UniqueViolation
from sqlalchemy import delete, func, null, select, update
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.orm import Session

from models.bulk import among, copy_rows
from models.database import database_time, transaction
from models.errors import GripewatchError
from models.records import Finding
from models.tables.apps import LabelSet
from models.tables.reviews import OtherSighting, StoredReview
from models.tables.scores import Batch, Reading, Score, ScoreState, StoredComplaint, Unjudged
from producers.celery_app import Queue, Task, send
from producers.intake import wake_dispatcher
from producers.records import storable
from workers.alerting.history import copy_key
from workers.alerting.stored_history import REACH
from workers.dating import dated_complaints
from workers.dispatch import LEASE, lock_scores, release
from workers.scoring.loading import load_scorer
from workers.scoring.scorer import SCORER_VERSION, Scorer

_loaded_scorer = lru_cache(maxsize=3)(load_scorer)


@dataclass(slots=True)
class _Text:
    """A review's current text, or an earlier one that may date its complaints."""

    review_id: int
    counted_at: datetime
    rating: int | None
    text: str
    reading: bytes | None  # as stored before


def score_batch(batch_id: int) -> None:
    with transaction() as session:
        label_set = session.scalar(select(LabelSet).join(Batch).where(Batch.id == batch_id, ~Batch.started))
    if label_set is None:
        return  # a repeated message
    # Loaded before the batch counts as started, so that a broken model is never held against a review.
    try:
        scorer = _loaded_scorer(label_set.scorer_choice())
    except GripewatchError as error:
        _note(batch_id, error=str(error))
        raise
    if not _note(batch_id, started=True, error=None):
        return
    wake_dispatcher()
    with _renewing_lease(batch_id):
        with transaction() as session:
            texts = _texts(session, batch_id, label_set)
        try:
            readings, findings = _score(scorer, texts, label_set)
        except Exception as error:
            _give_back(batch_id, scorer, label_set, f"{type(error).__name__}: {storable(str(error))[:300]}")
            raise
        with transaction() as session:
            queue = _store(session, batch_id, label_set, texts, readings, findings)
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
def _renewing_lease(batch_id: int) -> Iterator[None]:
    """A short lease notices a dead worker soon; renewing it spares a slow one."""
    done = threading.Event()

    def renew() -> None:
        while not done.wait(LEASE.total_seconds() / 4):
            with suppress(SQLAlchemyError), transaction() as session:
                session.execute(update(Batch).where(Batch.id == batch_id).values(lease_until=func.now() + LEASE))

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _scorer_key(label_set: LabelSet) -> str:
    choice = label_set.scorer_choice()
    return f"{choice.name} {SCORER_VERSION} {choice.model or ''}"


def _texts(session: Session, batch_id: int, label_set: LabelSet) -> list[_Text]:
    """Each review's current text comes after its earlier ones."""
    ids = session.scalars(select(Score.review_id).where(Score.batch_id == batch_id)).all()
    other, review = OtherSighting, StoredReview
    earlier = select(other.review_id, other.counted_at, other.rating, other.text, null())
    reading = select(Reading.reading).where(
        Reading.review_id == review.id, Reading.scorer_key == _scorer_key(label_set)
    )
    current = select(review.id, review.counted_at, review.rating, review.text, reading.scalar_subquery())
    rows = [
        *session.execute(earlier.where(among(other.review_id, ids), other.text != "")),
        *session.execute(current.where(among(review.id, ids), review.text != "")),
    ]
    return [_Text(*row) for row in rows]


def _score(scorer: Scorer, texts: Sequence[_Text], label_set: LabelSet) -> tuple[list[bytes], list[Finding]]:
    unread = list({each.text: None for each in texts if each.reading is None})
    fresh = dict(zip(unread, scorer.read(unread) if unread else [], strict=True))
    readings = [fresh[each.text] if each.reading is None else each.reading for each in texts]
    ratings = [each.rating for each in texts]
    return readings, scorer.judge(readings, ratings, label_set.feature_records()) if texts else []


def _give_back(batch_id: int, scorer: Scorer, label_set: LabelSet, error: str) -> None:
    try:
        scorer.judge(scorer.read(["It works."]), [None], label_set.feature_records())
    except Exception:
        # The scorer is at fault, not the reviews. The batch is sent again when its lease runs out.
        _loaded_scorer.cache_clear()
        with transaction() as session:
            session.execute(update(Batch).where(Batch.id == batch_id).values(started=False, error=error))
        return
    with transaction() as session:
        release(session, batch_id, error)
    wake_dispatcher()


def _store(
    session: Session,
    batch_id: int,
    label_set: LabelSet,
    texts: Sequence[_Text],
    readings: Sequence[bytes],
    findings: Sequence[Finding],
) -> str | None:
    """The batch's queue, or none if the lease was lost."""
    queue = session.scalar(delete(Batch).where(Batch.id == batch_id).returning(Batch.queue))
    held = lock_scores(session, batch_id)
    if not held:
        return None
    by_review = defaultdict(list)
    current = {}
    for text, reading, finding in zip(texts, readings, findings, strict=True):
        if text.review_id in held:
            by_review[text.review_id].append((text.counted_at, finding))
            current[text.review_id] = text, reading, finding

    now, key = database_time(session), _scorer_key(label_set)
    scores = [
        (review_id, label_set.id, held[review_id], ScoreState.SCORED, now, finding.language, copy_key(text.text))
        for review_id, (text, _, finding) in current.items()
    ]
    complaints = [
        (review_id, label_set.id, complaint.feature, at, complaint.score, complaint.start, complaint.end)
        for review_id, dated in by_review.items()
        for at, complaint in dated_complaints(dated)
    ]
    read = [(review_id, key, reading) for review_id, (text, reading, _) in current.items() if text.reading is None]

    session.execute(delete(Score).where(Score.batch_id == batch_id))
    mine = (StoredComplaint.label_set_id == label_set.id) & among(StoredComplaint.review_id, held)
    session.execute(delete(StoredComplaint).where(mine))
    columns = ["review_id", "label_set_id", "counted_at", "state", "scored_at", "language", "copy_key"]
    copy_rows(session, Score, columns, scores)
    columns = ["review_id", "label_set_id", "feature", "counted_at", "score", "passage_start", "passage_end"]
    copy_rows(session, StoredComplaint, columns, complaints)
    _keep_readings(session, read)
    if max(held.values()) > now - REACH:
        session.add(Unjudged(app_id=label_set.app_id, since=min(held.values())))
    return queue


def _keep_readings(session: Session, rows: Sequence[tuple[int, str, bytes]]) -> None:
    """They only save time, so it is no loss if another label set's batch stores one first."""
    with suppress(UniqueViolation), session.begin_nested():
        session.execute(delete(Reading).where(among(Reading.review_id, [row[0] for row in rows])))
        copy_rows(session, Reading, ["review_id", "scorer_key", "reading"], rows)
