"""What is polled, and the request quotas that polls share."""

from datetime import datetime
from typing import Any

from sqlalchemy import DateTime, ForeignKey, UniqueConstraint
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from models.tables.apps import App
from models.tables.base import Base, Id
from models.tables.reviews import Source


class Poll(Base):
    """One list of reviews: one API, one storefront or one language."""

    __tablename__ = "polls"
    __table_args__ = (UniqueConstraint("app_id", "name"),)

    id: Mapped[Id]
    app_id: Mapped[int] = mapped_column(ForeignKey(App.id))
    source_id: Mapped[int] = mapped_column(ForeignKey(Source.id))
    name: Mapped[str]  # also the name of its intake route
    settings: Mapped[dict[str, Any]]  # a `SourceConfig`
    part: Mapped[str | None]  # the storefront or language; none where one list holds them all
    cursor: Mapped[dict[str, Any]]  # a `producers.polling.cursor.Cursor`
    created_at: Mapped[datetime]
    due_at: Mapped[datetime]
    asked_at: Mapped[datetime | None]  # when it was first found due since its last good read
    leased_until: Mapped[datetime | None]
    runner: Mapped[str | None]  # the run that holds the lease; none while the message is on its way


class Quota(Base):
    __tablename__ = "quotas"

    name: Mapped[str] = mapped_column(primary_key=True)
    requests: Mapped[list[datetime]] = mapped_column(ARRAY(DateTime(timezone=True)))  # the recent ones, oldest first
    blocked_until: Mapped[datetime | None]
