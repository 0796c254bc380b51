"""What keeps the pages quick. All of it is worked out from reviews and scores."""

from datetime import date, datetime
from typing import Any

from sqlalchemy import BigInteger, Index, text
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from models.tables.base import Base, BigId


class SearchEntry(Base):
    """One scored review's words and details. It is apart from `reviews`, so that an import pays nothing for it."""

    __tablename__ = "search_entries"
    __table_args__ = (
        Index("search_entries_by_time", "app_id", "counted_at", "review_id"),
        # Each probe reads the whole list of pending entries, and a search probes once for each week.
        Index(
            "search_entries_by_term", "terms", postgresql_using="gin", postgresql_with={"gin_pending_list_limit": 64}
        ),
    )

    review_id: Mapped[BigId] = mapped_column(autoincrement=False)
    app_id: Mapped[int]
    counted_at: Mapped[datetime]
    terms: Mapped[list[int]] = mapped_column(ARRAY(BigInteger))


class DailyCount(Base):
    """One UTC day's scored reviews and complaints."""

    __tablename__ = "daily_counts"
    __table_args__ = (
        Index("daily_counts_by_day", "label_set_id", "day"),
        Index("daily_counts_of_all", "label_set_id", "day", postgresql_where=text("version IS NULL")),
    )

    id: Mapped[BigId]
    label_set_id: Mapped[int]
    day: Mapped[date]
    version: Mapped[str | None]  # none for all reviews, whatever their version
    reviews: Mapped[int]
    complaints: Mapped[dict[str, Any]]  # by feature, the catch-alls among them


class UncountedDay(Base):
    """A note that a day's counts changed. Triggers write it for any change to `complaints`, and any deleted score."""

    __tablename__ = "uncounted_days"
    __table_args__ = (Index("uncounted_days_by_day", "label_set_id", "day"),)

    id: Mapped[BigId]
    label_set_id: Mapped[int]
    day: Mapped[date]


class Outlook(Base):
    """A label set's detectability, which takes four weeks of reviews to work out."""

    __tablename__ = "outlooks"

    label_set_id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    made_at: Mapped[datetime]
    rest_until: Mapped[datetime]  # it is not worked out again before then
    due_at: Mapped[datetime]
    features: Mapped[list[dict[str, Any]]]  # `Detectability`s; none while the app is warming up
