"""Keeps `search_entries`. A term is filed under its app and week, so that even the commonest has a short list."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import delete, func, insert, select, text
from sqlalchemy.orm import Session

from models.bulk import among, array_literal, unindexed
from models.tables.browsing import SearchEntry, UncountedDay
from models.tables.reviews import OtherSighting, StoredReview
from models.tables.scores import Score, StoredComplaint
from producers.search_terms import TERMS, detail_terms, text_terms

WEEK = 7 * 86400

_INSERT = """
    INSERT INTO search_entries
    SELECT id, app, at, CAST(terms AS bigint[])
    FROM unnest(:ids, :apps, :times, :terms) AS new(id, app, at, terms)
    ON CONFLICT (review_id) DO """
_REPLACE = "UPDATE SET counted_at = excluded.counted_at, terms = excluded.terms"


def keys_of(terms: Collection[int], app_id: int, week: int = 0) -> list[int]:
    return [week * TERMS + (term ^ app_id) for term in terms]


def index_reviews(session: Session, label_set_id: int, review_ids: Collection[int], replace: bool = True) -> None:
    """Only a caller that has locked the reviews' scores knows that their texts are the latest, and may replace."""
    review = StoredReview
    score = select(Score.language).where(Score.review_id == review.id, unindexed(Score.label_set_id) == label_set_id)
    language = score.scalar_subquery()
    earlier = func.array(select(OtherSighting.counted_at).filter_by(review_id=review.id).scalar_subquery())
    query = select(review.id, review.app_id, review.counted_at, review.text, review.source_id, review.rating)
    query = query.add_columns(review.version, language.label("language"), earlier.label("earlier"))
    if rows := session.execute(query.where(among(review.id, review_ids)).order_by(review.id)).all():
        ids, apps, times, *_ = map(list, zip(*rows, strict=True))
        columns = {"ids": ids, "apps": apps, "times": times, "terms": [array_literal(_keys(row)) for row in rows]}
        session.execute(text(_INSERT + (_REPLACE if replace else "NOTHING")), columns)


def forget_entries(session: Session, review_ids: Collection[int]) -> None:
    session.execute(delete(SearchEntry).where(among(SearchEntry.review_id, review_ids)))


def index_again_later(session: Session, review_ids: Collection[int]) -> None:
    """For reviews whose version became known after they were scored. Counting a day indexes what it lacks."""
    if not review_ids:
        return
    forget_entries(session, review_ids)
    for table in Score, StoredComplaint:
        day = func.date(func.timezone("UTC", table.counted_at))
        days = select(table.label_set_id, day).distinct().where(among(table.review_id, review_ids))
        session.execute(insert(UncountedDay).from_select(["label_set_id", "day"], days))


def _keys(row: Any) -> list[int]:
    details = {"source": row.source_id, "rating": row.rating, "version": row.version, "language": row.language}
    terms = text_terms(row.text) | detail_terms(details)
    # A complaint dates from the text in which it first appeared, so that text's week must find the review too.
    weeks = {int(at.timestamp() // WEEK) for at in (row.counted_at, *row.earlier)}
    return [key for week in weeks for key in keys_of(terms, row.app_id, week)]
