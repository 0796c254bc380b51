"""Builds the detector's history from Postgres."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Select, case, cast, func, select, true
from sqlalchemy.orm import InstrumentedAttribute, Session

from models.bulk import among
from models.records import BASELINE, NO_FEATURE
from models.tables.apps import LabelSet
from models.tables.reviews import StoredReview
from models.tables.scores import Score, ScoreState, StoredComplaint
from workers.alerting.detector import WINDOWS
from workers.alerting.facts import Quoter
from workers.alerting.history import ComplaintColumns, History, ReviewColumns, SourceState
from workers.alerting.periods import DAY, FOREVER, Periods, seconds
from workers.alerting.sources import SourceHealth

# How much of the past one verdict rests on.
CONTEXT = timedelta(seconds=int(BASELINE + WINDOWS[-1] + DAY))
# Older spikes are not looked for, since they can no longer be in a live baseline.
LOOKBACK = timedelta(seconds=BASELINE)
REACH = CONTEXT + LOOKBACK


def load_history(session: Session, label_set: LabelSet, sources: Sequence[SourceHealth], since: datetime) -> History:
    """Enough to judge what was written from `since` on."""
    start = since - CONTEXT
    complaint = StoredComplaint
    names = case({source.id: source.name for source in sources}, value=StoredReview.source_id)
    details = select(StoredReview.date_only, StoredReview.version, names.label("source"))
    # OFFSET 0 forces a probe for each review. The planner would rather scan every app's.
    review = details.where(StoredReview.id == Score.review_id).offset(0).lateral()
    reviews = select(
        Score.review_id,
        _seconds(Score.counted_at),
        Score.state == ScoreState.SCORED,
        review.c.date_only,
        func.coalesce(Score.copy_key, 0),
        review.c.source,
        review.c.version,
        Score.language,
    ).select_from(Score)
    reviews = reviews.join(review, true())
    reviews = reviews.where(
        Score.label_set_id == label_set.id, Score.counted_at >= start, Score.state != ScoreState.FAILED
    )
    complaints = select(complaint.review_id, _seconds(complaint.counted_at), complaint.feature, complaint.score)
    complaints = complaints.where(complaint.label_set_id == label_set.id, complaint.counted_at >= start)
    return History(
        [*(each.name for each in label_set.feature_records()), NO_FEATURE],
        ReviewColumns(*_columns(session, reviews)),
        ComplaintColumns(*_columns(session, complaints)),
        {source.name: _state(source, start) for source in sources},
    )


def stored_quoter(session: Session, label_set: LabelSet) -> Quoter:
    return partial(_quote, session, label_set.id)


def _quote(
    session: Session, label_set_id: int, review_ids: Sequence[int], feature: str
) -> dict[int, tuple[str, int, int | None]]:
    start = select(StoredComplaint.passage_start).filter_by(
        review_id=StoredReview.id, label_set_id=label_set_id, feature=feature
    )
    query = select(StoredReview.id, StoredReview.text, start.scalar_subquery(), StoredReview.rating)
    rows = session.execute(query.where(among(StoredReview.id, review_ids)))
    return {review_id: (text, passage or 0, rating) for review_id, text, passage, rating in rows}


def _state(source: SourceHealth, start: datetime) -> SourceState:
    covered = ((seconds(max(first, start)) - 1, seconds(last) if last else FOREVER) for first, last in source.coverage)
    return SourceState(Periods(covered), seconds(source.settled_until) if source.settled_until else 0)


def _seconds(column: InstrumentedAttribute[datetime]) -> ColumnElement[int]:
    return cast(func.floor(func.date_part("epoch", column)), BigInteger)


def _columns(session: Session, query: Select[*tuple[Any, ...]]) -> list[list[Any]]:
    """Whole columns as arrays, which load several times faster than rows."""
    arrays = session.execute(select(*map(func.array_agg, query.subquery().c))).one()
    return [array or [] for array in arrays]
