"""What people have corrected, and what was learned from it."""

from datetime import datetime

from sqlalchemy import ForeignKey, Index, SmallInteger
from sqlalchemy.orm import Mapped, mapped_column

from models.tables.apps import App
from models.tables.base import Base, BigId, Id, Now


class Correction(Base):
    """A person's verdict on one review and one feature. It outranks the scorer for as long as the text stands."""

    __tablename__ = "corrections"
    __table_args__ = (Index("corrections_by_app", "app_id"),)

    review_id: Mapped[BigId]
    feature: Mapped[str] = mapped_column(primary_key=True)
    app_id: Mapped[int] = mapped_column(ForeignKey(App.id))
    created_at: Mapped[Now]
    complains: Mapped[bool]
    was_found: Mapped[bool]  # what the scorer had said
    text: Mapped[str]  # as it was judged
    rating: Mapped[int | None] = mapped_column(SmallInteger)


class Learning(Base):
    """One attempt to learn from an app's corrections. It waits until it has an outcome."""

    __tablename__ = "learnings"
    __table_args__ = (Index("learnings_by_app", "app_id"),)

    id: Mapped[Id]
    app_id: Mapped[int] = mapped_column(ForeignKey(App.id))
    created_at: Mapped[Now]
    due_at: Mapped[datetime | None]  # none once it is over
    attempts: Mapped[int] = mapped_column(default=0)
    outcome: Mapped[str | None]
