"""Moves a batch's texts out of Postgres, and its findings in."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from psycopg2.errors import UniqueViolation
from sqlalchemy import case, delete, func, literal, select
from sqlalchemy.orm import Session

from models.bulk import among, copy_rows, unindexed
from models.database import database_time
from models.records import Finding
from models.tables.apps import LabelSet
from models.tables.reviews import OtherSighting, StoredReview
from models.tables.scores import Batch, Reading, Score, ScoreState, StoredComplaint, Unjudged
from producers.search_index import index_reviews
from workers.alerting.history import copy_key
from workers.alerting.stored_history import REACH
from workers.corrections import Dated, corrected, standing_verdicts
from workers.dating import dated_complaints
from workers.dispatch import lock_scores
from workers.scoring.scorer import SCORER_VERSION

_SCORE_COLUMNS = ("review_id", "label_set_id", "counted_at", "state", "scored_at", "language", "copy_key")
_COMPLAINT_COLUMNS = ("review_id", "label_set_id", "feature", "counted_at", "score", "passage_start", "passage_end")
_READING_COLUMNS = ("review_id", "scorer_key", "reading", "copy_key")


@dataclass(slots=True)
class BatchText:
    """A review's current text, or an earlier one that may date its complaints."""

    review_id: int
    counted_at: datetime
    rating: int | None
    unread: str | None  # the text, unless its reading is stored
    reading: bytes = b""
    copy_key: int = 0


def load_texts(session: Session, batch_id: int, label_set: LabelSet) -> list[BatchText]:
    ids = session.scalar(select(func.array_agg(Score.review_id)).where(Score.batch_id == batch_id)) or []
    return texts_of(session, ids, label_set)


def texts_of(session: Session, ids: Sequence[int], label_set: LabelSet) -> list[BatchText]:
    """Each review's current text comes after its earlier ones."""
    other = OtherSighting
    query = select(other.review_id, other.counted_at, other.rating, other.text)
    earlier = session.connection().execute(query.where(among(other.review_id, ids), other.text != "")).all()
    return [*(BatchText(*row) for row in earlier), *current_texts(session, ids, label_set)]


def current_texts(session: Session, ids: Sequence[int], label_set: LabelSet) -> list[BatchText]:
    review = StoredReview
    current = select(
        review.id,
        review.counted_at,
        review.rating,
        case((Reading.reading.is_(None), review.text)),
        func.coalesce(Reading.reading, literal(b"")),
        func.coalesce(Reading.copy_key, 0),
    ).outerjoin(
        Reading,
        (Reading.review_id == review.id)
        & among(Reading.review_id, ids)
        & (Reading.scorer_key == scorer_key(label_set)),
    )
    rows = session.connection().execute(current.where(among(review.id, ids), review.text != "")).all()
    return [BatchText(*row) for row in rows]


def store_findings(
    session: Session, batch_id: int, label_set: LabelSet, texts: Sequence[BatchText], findings: Sequence[Finding]
) -> str | None:
    """Only for the reviews that the batch still holds. Gives its queue, or none if it holds none."""
    queue = session.scalar(delete(Batch).where(Batch.id == batch_id).returning(Batch.queue))
    held = lock_scores(session, batch_id)
    if not held:
        return None
    current = {text.review_id: (text, finding) for text, finding in zip(texts, findings, strict=True)}
    current = {review_id: each for review_id, each in current.items() if review_id in held}

    now, label_set_id, key = database_time(session), label_set.id, scorer_key(label_set)
    scores, readings = [], []
    for review_id, (text, finding) in current.items():
        if text.unread:
            text.copy_key = copy_key(text.unread)
            readings.append((review_id, key, text.reading, text.copy_key))
        scores.append(
            (review_id, label_set_id, text.counted_at, ScoreState.SCORED, now, finding.language, text.copy_key)
        )
    complaints = [
        (review_id, label_set_id, complaint.feature, at, complaint.score, complaint.start, complaint.end)
        for review_id, found in complaints_of(session, label_set, texts, findings).items()
        if review_id in held
        for at, complaint in found
    ]

    session.execute(delete(Score).where(Score.batch_id == batch_id))
    session.execute(
        delete(StoredComplaint).where(
            unindexed(StoredComplaint.label_set_id) == label_set_id, among(StoredComplaint.review_id, held)
        )
    )
    copy_rows(session, Score, _SCORE_COLUMNS, scores)
    copy_rows(session, StoredComplaint, _COMPLAINT_COLUMNS, complaints)
    if readings:
        _keep_readings(session, readings)
        index_reviews(session, label_set_id, [row[0] for row in readings])
    times = [text.counted_at for text, _ in current.values()]
    if max(times) > now - REACH:
        session.add(Unjudged(app_id=label_set.app_id, since=min(times)))
    return queue


def complaints_of(
    session: Session, label_set: LabelSet, texts: Sequence[BatchText], findings: Sequence[Finding]
) -> dict[int, list[Dated]]:
    """Each review's, dated and corrected."""
    by_review = defaultdict(list)
    for text, finding in zip(texts, findings, strict=True):
        by_review[text.review_id].append((text.counted_at, finding))
    found = {review_id: dated_complaints(dated) for review_id, dated in by_review.items()}
    ratings = {text.review_id: text.rating for text in texts}
    verdicts = standing_verdicts(session, label_set, found)
    return found | {each: corrected(found[each], verdicts[each], ratings[each]) for each in verdicts}


def _keep_readings(session: Session, rows: Sequence[tuple[int, str, bytes, int]]) -> None:
    """They only save time, so it is no loss if another label set's batch stores one first."""
    with suppress(UniqueViolation), session.begin_nested():
        session.execute(delete(Reading).where(among(Reading.review_id, [row[0] for row in rows])))
        copy_rows(session, Reading, _READING_COLUMNS, rows)


def scorer_key(label_set: LabelSet) -> str:
    choice = label_set.scorer_choice()
    return f"{choice.name} {SCORER_VERSION} {choice.model or ''}"
