"""Reviews, and where they came from."""

from datetime import datetime
from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    ForeignKey,
    Index,
    SmallInteger,
    TypeDecorator,
    UniqueConstraint,
    func,
    select,
)
from sqlalchemy.dialects.postgresql import ARRAY, TSTZMULTIRANGE, TSTZRANGE, Range
from sqlalchemy.orm import Mapped, mapped_column

from models.tables.apps import App
from models.tables.base import Base, BigId, Id

API_ROUTE = "api"
FILE_ROUTE_PREFIX = "file:"


class _Periods(TypeDecorator[list[Range[datetime]]]):
    """psycopg2 knows no multirange, so it is read as an array of ranges, and written only in SQL."""

    impl = TSTZMULTIRANGE
    cache_ok = True

    def column_expression(self, column: ColumnElement[Any]) -> ColumnElement[Any]:
        return func.array(select(func.unnest(column)).correlate(Source).scalar_subquery(), type_=ARRAY(TSTZRANGE))


class Source(Base):
    __tablename__ = "sources"
    __table_args__ = (UniqueConstraint("app_id", "name"),)

    id: Mapped[Id]
    app_id: Mapped[int] = mapped_column(ForeignKey(App.id))
    name: Mapped[str]  # a `SourceName`
    # The periods that are wholly fetched. Outside them, no reviews means "unknown".
    coverage: Mapped[list[Range[datetime]]] = mapped_column(_Periods, server_default="{}")


class Route(Base):
    """One way by which a source's reviews arrive: the API, one layout of file, or one poll."""

    __tablename__ = "routes"
    __table_args__ = (UniqueConstraint("source_id", "name"),)

    id: Mapped[Id]
    source_id: Mapped[int] = mapped_column(ForeignKey(Source.id))
    name: Mapped[str]
    oldest: Mapped[datetime | None]  # of the reviews that came this way
    newest: Mapped[datetime | None]
    last_arrival_at: Mapped[datetime | None]


class _SightingColumns:
    """A review as one route showed it. The ids have no foreign keys, whose checks would dominate an import."""

    app_id: Mapped[int]
    source_id: Mapped[int]
    route_id: Mapped[int]
    external_id: Mapped[str | None]
    lasting_id: Mapped[bool]  # false where the id may be a file's own numbering
    fingerprint: Mapped[int]
    created_at: Mapped[datetime]
    written_at: Mapped[datetime]  # when this text was written, as the route tells it
    counted_at: Mapped[datetime]  # the same, but never after its arrival
    arrived_at: Mapped[datetime]
    date_only: Mapped[bool]
    zone_assumed: Mapped[bool]
    rating: Mapped[int | None] = mapped_column(SmallInteger)
    version: Mapped[str | None]
    language: Mapped[str | None]
    country: Mapped[str | None]
    text: Mapped[str]


def _matching_indexes(table: str) -> tuple[Index, Index]:
    return (
        Index(f"{table}_by_content", "app_id", "fingerprint", "written_at"),
        Index(f"{table}_by_external_id", "external_id", postgresql_using="hash"),
    )


class StoredReview(_SightingColumns, Base):
    """Each review once, at its latest text."""

    __tablename__ = "reviews"
    __table_args__ = _matching_indexes("reviews")

    id: Mapped[BigId]


class OtherSighting(_SightingColumns, Base):
    """A review's earlier texts, and the other routes that showed it."""

    __tablename__ = "other_sightings"
    __table_args__ = (*_matching_indexes("other_sightings"), Index("other_sightings_by_review", "review_id"))

    id: Mapped[BigId]
    review_id: Mapped[int] = mapped_column(BigInteger, ForeignKey(StoredReview.id, ondelete="CASCADE"))


class DeletedSighting(_SightingColumns, Base):
    """Enough of a deleted review to know it again. Its `text` holds only digests."""

    __tablename__ = "deleted_sightings"
    __table_args__ = _matching_indexes("deleted_sightings")

    id: Mapped[BigId]
    review_id: Mapped[int] = mapped_column(BigInteger)
