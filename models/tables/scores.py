"""The scoring queue and its results."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import BigInteger, ForeignKey, Index, SmallInteger, text
from sqlalchemy.orm import Mapped, mapped_column

from models.tables.apps import App, LabelSet
from models.tables.base import Base, BigId, Now


class ScoreState(StrEnum):
    WAITING = "waiting"
    SCORED = "scored"
    FAILED = "failed"


class Score(Base):
    """Where one review with text stands against one label set."""

    __tablename__ = "scores"
    __table_args__ = (
        Index("scores_by_time", "label_set_id", "counted_at"),
        Index("scores_waiting", "label_set_id", "counted_at", postgresql_where=text("state = 'waiting'")),
        Index("scores_failed", "label_set_id", "review_id", postgresql_where=text("state = 'failed'")),
        Index("scores_by_batch", "batch_id", postgresql_where=text("batch_id IS NOT NULL")),
    )

    review_id: Mapped[BigId]
    label_set_id: Mapped[int] = mapped_column(primary_key=True)
    counted_at: Mapped[datetime]
    state: Mapped[str] = mapped_column(server_default=ScoreState.WAITING)
    # An edit or an expired lease clears it, so a late result for an old text is never stored.
    batch_id: Mapped[int | None] = mapped_column(BigInteger)
    attempts: Mapped[int] = mapped_column(SmallInteger, server_default="0")
    error: Mapped[str | None]
    scored_at: Mapped[datetime | None]
    language: Mapped[str | None]  # as detected in the text
    copy_key: Mapped[int | None] = mapped_column(BigInteger)  # equal for copies of one long text


class StoredComplaint(Base):
    __tablename__ = "complaints"
    __table_args__ = (Index("complaints_by_time", "label_set_id", "counted_at", "feature"),)

    review_id: Mapped[BigId]
    label_set_id: Mapped[int] = mapped_column(primary_key=True)
    feature: Mapped[str] = mapped_column(primary_key=True)  # or `NO_FEATURE`
    counted_at: Mapped[datetime]  # when it first appeared in its review
    score: Mapped[float]
    passage_start: Mapped[int]
    passage_end: Mapped[int]


class Reading(Base):
    """The costly half of scoring, kept so that a changed label set needs no encoder."""

    __tablename__ = "readings"

    review_id: Mapped[BigId] = mapped_column(autoincrement=False)
    scorer_key: Mapped[str]
    reading: Mapped[bytes]
    copy_key: Mapped[int] = mapped_column(BigInteger)


class Batch(Base):
    """A lease on some waiting scores. It is deleted when they are stored."""

    __tablename__ = "batches"

    id: Mapped[BigId]
    label_set_id: Mapped[int] = mapped_column(ForeignKey(LabelSet.id))
    queue: Mapped[str]
    created_at: Mapped[Now]
    started: Mapped[bool] = mapped_column(default=False)
    lease_until: Mapped[datetime]
    error: Mapped[str | None]  # why no scorer could start on it


class Unjudged(Base):
    """A note to the detector that an app's counts changed from some time on."""

    __tablename__ = "unjudged"

    id: Mapped[BigId]
    app_id: Mapped[int] = mapped_column(ForeignKey(App.id))
    created_at: Mapped[Now]
    since: Mapped[datetime]
