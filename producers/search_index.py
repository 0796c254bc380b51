"""Keeps `search_entries`. An entry also has a term for its app, and one for each week in which it was written."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import delete, func, insert, select, text
from sqlalchemy.orm import Session

from models.bulk import among, array_literal
from models.tables.browsing import SearchEntry, UncountedDay
from models.tables.reviews import OtherSighting, StoredReview
from models.tables.scores import Score, StoredComplaint
from producers.search_terms import detail_terms, text_terms

WEEK = 7 * 86400

_INSERT = """
    INSERT INTO search_entries
    SELECT id, app, at, CAST(terms AS bigint[])
    FROM unnest(:ids, :apps, :times, :terms) AS new(id, app, at, terms)
    ON CONFLICT (review_id) DO """
_REPLACE = "UPDATE SET counted_at = excluded.counted_at, terms = excluded.terms"


def week_term(at: datetime) -> int:
    return int(at.timestamp() // WEEK)


def index_reviews(session: Session, label_set_id: int, review_ids: Collection[int], replace: bool = True) -> None:
    """Only a caller that has locked the reviews' scores knows that their texts are the latest, and may replace."""
    review = StoredReview
    language = select(Score.language).filter_by(review_id=review.id, label_set_id=label_set_id).scalar_subquery()
    earlier = func.array(select(OtherSighting.counted_at).filter_by(review_id=review.id).scalar_subquery())
    details = review.app_id.label("app"), review.source_id.label("source"), review.rating, review.version
    query = select(review.id, review.counted_at, earlier, review.text, *details, language.label("language"))
    rows = session.execute(query.where(among(review.id, review_ids)).order_by(review.id)).all()
    terms = [
        array_literal(
            text_terms(body)
            | detail_terms(dict(zip(rows[0]._fields[4:], values, strict=True)))
            # A complaint dates from the text in which it first appeared.
            | {week_term(each) for each in (at, *times)}
        )
        for _, at, times, body, *values in rows
    ]
    if rows:
        ids, apps, times = ([row._mapping[name] for row in rows] for name in ("id", "app", "counted_at"))
        statement = text(_INSERT + (_REPLACE if replace else "NOTHING"))
        session.execute(statement, {"ids": ids, "apps": apps, "times": times, "terms": terms})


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
