"""Finds reviews, newest first, in a time that depends little on how many are stored or how many match."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, Field, model_validator
from sqlalchemy import select, text
from sqlalchemy.orm import Session

from models.errors import FieldError
from models.records import ALL_COMPLAINTS, SourceName
from models.tables.apps import LabelSet
from models.tables.reviews import Source
from producers.search_index import WEEK, keys_of
from producers.search_terms import TERMS, detail_terms, search_terms
from workers.counting import IS_FIRST_COMPLAINT

Place = tuple[datetime, int]  # a review's time and id

_FEW = 150  # matches in a week; past this, walking the week in order meets a page of them sooner
_EARLIEST, _LATEST = datetime(1000, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)


def moment_in(given: str, is_end: bool = False) -> datetime:
    """In UTC unless it has an offset. As an end, a date takes in its whole day."""
    try:
        at = datetime.combine(date.fromisoformat(given), time()) + timedelta(days=is_end)
    except ValueError:
        at = datetime.fromisoformat(given)
    return at.astimezone(UTC) if at.tzinfo else at.replace(tzinfo=UTC)


def _is_a_time(given: str) -> str:
    try:
        moment_in(given, is_end=True)
    except ValueError, OverflowError:
        raise ValueError("must be a date such as 2026-03-14, or an ISO 8601 time") from None
    return given


_Time = Annotated[str, AfterValidator(_is_a_time)]


class ReviewFilter(BaseModel):
    q: str | None = Field(default=None, max_length=200, description="Words that must all occur")
    feature: str | None = Field(default=None, description="Or `(no feature)`, or `(all complaints)`")
    stars: list[Annotated[int, Field(ge=1, le=5)]] = Field(default=[], description="Any of these")
    version: str | None = None
    language: str | None = Field(default=None, description="As detected in the text, such as `en`")
    source: SourceName | None = None
    since: _Time | None = Field(default=None, description="A date or an ISO 8601 time; UTC unless it has an offset")
    until: _Time | None = Field(default=None, description="The same. A date is included, and a time is not")

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        """A form sends its empty fields too."""
        return {name: value for name, value in given.items() if not isinstance(value, str) or value.strip()}


# Each OFFSET 0 pins a probe to its index, since the planner cannot know how common a term is.
_IN_RANGE = "counted_at >= :since AND counted_at <= :at AND (counted_at < :at OR review_id < :id)"
_NEWEST_FIRST = "ORDER BY counted_at DESC, review_id DESC LIMIT :limit"
_WEEK = f"CAST(floor(extract(epoch FROM counted_at) / {WEEK}) AS bigint)"
_IN_WEEK = f"counted_at >= to_timestamp(week * {WEEK}) AND counted_at < to_timestamp((week + 1) * {WEEK})"
_UNFILTERED = f"SELECT counted_at, review_id FROM {{rows}} AND {_IN_RANGE} {_NEWEST_FIRST}"
# The weeks come newest first, and no more of them are visited than the limit needs.
_WEEK_BY_WEEK = f"""
    WITH RECURSIVE weeks(week) AS (
        (SELECT {_WEEK} FROM {{rows}} AND {_IN_RANGE} ORDER BY counted_at DESC LIMIT 1)
        UNION ALL SELECT earlier.* FROM weeks, LATERAL (
            SELECT {_WEEK} FROM {{rows}} AND counted_at >= :since AND counted_at < to_timestamp(week * {WEEK})
            ORDER BY counted_at DESC LIMIT 1
        ) AS earlier
    )
    SELECT found.* FROM weeks, LATERAL (
        SELECT ARRAY(SELECT week * {TERMS} + unnest(CAST(:terms AS bigint[]))) AS all_of,
            ARRAY(SELECT week * {TERMS} + unnest(CAST(:stars AS bigint[]))) AS any_of OFFSET 0
    ) AS keys, LATERAL (
        SELECT ARRAY(SELECT review_id FROM search_entries WHERE {{matches}} LIMIT {_FEW}) AS ids OFFSET 0
    ) AS some_matches, LATERAL (
        (
            SELECT counted_at, review_id FROM unnest(ids) AS id,
                LATERAL (SELECT counted_at, review_id FROM {{rows}} AND review_id = id OFFSET 0) AS one
            WHERE cardinality(ids) < {_FEW} AND {_IN_RANGE} AND {_IN_WEEK} {_NEWEST_FIRST}
        ) UNION ALL (
            SELECT counted_at, review_id FROM {{rows}} AND cardinality(ids) = {_FEW} AND {_IN_RANGE} AND {_IN_WEEK}
            AND (SELECT {{matches}} FROM search_entries AS entry WHERE entry.review_id = {{table}}.review_id)
            {_NEWEST_FIRST}
        )
    ) AS found LIMIT :limit
"""


def find(
    session: Session, label_set: LabelSet, wanted: ReviewFilter, after: Place | None, limit: int
) -> Sequence[Place]:
    """With a feature, a review's time is that of its complaint, which an edit does not move."""
    table, condition = "search_entries", "app_id = :app"
    if wanted.feature:
        which = IS_FIRST_COMPLAINT if wanted.feature == ALL_COMPLAINTS else "feature = :feature"
        table, condition = "complaints", f"label_set_id = :label_set AND {which}"
    terms, stars = _terms(session, label_set.app_id, wanted), [detail_terms({"rating": n}).pop() for n in wanted.stars]
    matches = " AND ".join(["terms @> all_of"] * bool(terms) + ["terms && any_of"] * bool(stars))
    query = (_WEEK_BY_WEEK if matches else _UNFILTERED).format(
        table=table, rows=f"{table} WHERE {condition}", matches=matches
    )
    end = (moment_in(wanted.until, is_end=True) if wanted.until else _LATEST), 0
    at, review_id = min(end, after or end)
    parameters = {
        "app": label_set.app_id,
        "label_set": label_set.id,
        "feature": wanted.feature,
        "terms": keys_of(terms, label_set.app_id),
        "stars": keys_of(stars, label_set.app_id),
        "since": moment_in(wanted.since) if wanted.since else _EARLIEST,
    }
    session.execute(text("SET LOCAL enable_seqscan = off; SET LOCAL jit = off"))
    found = session.execute(text(query), parameters | {"at": at, "id": review_id, "limit": limit})
    return [(row.counted_at, row.review_id) for row in found]


def _terms(session: Session, app_id: int, wanted: ReviewFilter) -> set[int]:
    words = search_terms(wanted.q or "")
    if wanted.q and not words:
        raise FieldError("q", "has no word, number or emoji to search for")
    details: dict[str, object] = {"version": wanted.version, "language": wanted.language}
    if wanted.source:
        details["source"] = session.scalar(select(Source.id).filter_by(app_id=app_id, name=wanted.source)) or 0
    return words | detail_terms(details)
