"""Stored reviews with their complaints: a page of them, one, or all as CSV."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any

from pydantic import AwareDatetime, TypeAdapter
from sqlalchemy import select
from sqlalchemy.orm import Session

from gripewatch.operations.features import live_label_set
from gripewatch.operations.paging import cut, key_in
from gripewatch.operations.searching import ReviewFilter, find
from gripewatch.operations.spreadsheet import csv_lines
from models.bulk import among
from models.database import transaction
from models.errors import NotFoundError
from models.tables.apps import LabelSet
from models.tables.corrections import Correction
from models.tables.reviews import Source, StoredReview
from models.tables.scores import Score, ScoreState, StoredComplaint
from workers.corrections import STILL_STANDS

_KEY = TypeAdapter(tuple[AwareDatetime, int])
_EXPORTED_AT_ONCE = 2000
# `import` knows these names.
_CSV_HEADER = "id", "created_at", "rating", "version", "language", "store", "complaints", "text"


@dataclass(frozen=True)
class FoundComplaint:
    feature: str
    score: float
    start: int  # of its passage, in code points; the passage is empty where none is known
    end: int


@dataclass(frozen=True)
class FoundReview:
    id: int
    store_id: str | None
    written_at: datetime
    date_only: bool
    rating: int | None
    version: str | None
    language: str | None
    source: str
    text: str
    scored: bool
    complaints: list[FoundComplaint]
    corrections: dict[str, bool]


@dataclass(frozen=True)
class ReviewPage:
    reviews: list[FoundReview]
    next_cursor: str | None
    scoring: bool  # some reviews wait for a scorer, and a new one is listed only after that


def search_reviews(app_name: str, wanted: ReviewFilter, limit: int, cursor: str | None = None) -> ReviewPage:
    with transaction() as session:
        label_set = live_label_set(session, app_name, having=wanted.feature or None)
        found = find(session, label_set, wanted, key_in(cursor, _KEY) if cursor else None, limit + 1)
        places, next_cursor = cut(found, limit, tuple)
        waiting = select(Score.review_id).filter_by(label_set_id=label_set.id, state=ScoreState.WAITING)
        scoring = session.scalar(waiting.order_by(Score.counted_at).limit(1)) is not None
        return ReviewPage(_load(session, label_set, [review_id for _, review_id in places]), next_cursor, scoring)


def one_review(app_name: str, review_id: int) -> FoundReview:
    with transaction() as session:
        found = _load(session, live_label_set(session, app_name), [review_id])
    if not found:
        raise NotFoundError(f"{app_name} has no review number {review_id}")
    return found[0]


def feature_names(app_name: str) -> list[str]:
    with transaction() as session:
        features = live_label_set(session, app_name).features
    return sorted((each["name"] for each in features), key=str.casefold)


def reviews_as_csv(app_name: str, wanted: ReviewFilter) -> Iterator[str]:
    """Bad input is refused here, before the first line is asked for."""
    first = search_reviews(app_name, wanted, _EXPORTED_AT_ONCE)

    def rows(page: ReviewPage) -> Iterator[Sequence[object]]:
        while True:
            yield from map(_csv_row, page.reviews)
            if page.next_cursor is None:
                return
            page = search_reviews(app_name, wanted, _EXPORTED_AT_ONCE, page.next_cursor)

    lines = csv_lines(_CSV_HEADER, rows(first))
    return iter(lambda: "".join(islice(lines, _EXPORTED_AT_ONCE)), "")


def _csv_row(review: FoundReview) -> Sequence[object]:
    written = review.written_at.date() if review.date_only else review.written_at
    details = review.rating, review.version, review.language, review.source
    complaints = "; ".join(each.feature for each in review.complaints)
    return review.store_id, written.isoformat(), *details, complaints, review.text


def _load(session: Session, label_set: LabelSet, ids: Sequence[int]) -> list[FoundReview]:
    review, complaint = StoredReview, StoredComplaint
    found = select(
        complaint.review_id, complaint.feature, complaint.score, complaint.passage_start, complaint.passage_end
    )
    # The sums keep the planner on the indexes by review.
    found = found.where(among(complaint.review_id, ids), complaint.label_set_id + 0 == label_set.id)
    complaints: dict[int, list[Any]] = defaultdict(list)
    for review_id, *values in session.execute(found.order_by(complaint.score.desc())):
        complaints[review_id].append(values)
    verdicts = select(Correction.review_id, Correction.feature, Correction.complains).join(review, STILL_STANDS)
    corrections: dict[int, dict[str, bool]] = defaultdict(dict)
    for review_id, feature, complains in session.execute(verdicts.where(among(Correction.review_id, ids))):
        corrections[review_id][feature] = complains
    scores = select(Score.review_id, Score.language).filter_by(state=ScoreState.SCORED)
    scores = scores.where(among(Score.review_id, ids), Score.label_set_id + 0 == label_set.id)
    languages = dict(session.execute(scores).all())
    query = select(review.id, review.external_id, review.counted_at, review.date_only, review.rating, review.version)
    query = query.add_columns(Source.name, review.text).join(Source, Source.id == review.source_id)
    rows = {
        row.id: row
        for row in session.execute(query.where(among(review.id, ids), review.app_id + 0 == label_set.app_id))
    }
    return [
        FoundReview(
            id=row.id,
            store_id=row.external_id,
            written_at=row.counted_at,
            date_only=row.date_only,
            rating=row.rating,
            version=row.version,
            language=languages.get(row.id),
            source=row.name,
            text=row.text,
            scored=row.id in languages,
            # Until an edited review is scored again, its passages are those of its old text.
            complaints=[
                FoundComplaint(feature, round(score, 3), *(passage if row.id in languages else (0, 0)))
                for feature, score, *passage in complaints[row.id]
            ],
            corrections=corrections[row.id],
        )
        for row in (rows[each] for each in ids if each in rows)
    ]
