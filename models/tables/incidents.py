"""Incidents, monitoring alerts, and the outbox that tells people of both."""

from datetime import datetime
from enum import StrEnum
from typing import Any
from uuid import UUID, uuid4

from sqlalchemy import ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column

from models.tables.apps import App, Channel
from models.tables.base import Base, BigId, Id, Now


class StoredIncident(Base):
    __tablename__ = "incidents"
    __table_args__ = (Index("incidents_by_app", "app_id", "resolved_at"),)

    id: Mapped[UUID] = mapped_column(primary_key=True, default=uuid4)
    app_id: Mapped[int] = mapped_column(ForeignKey(App.id))
    created_at: Mapped[Now]
    spikes: Mapped[list[dict[str, Any]]]  # `workers.alerting.spikes.Spike`s
    facts: Mapped[dict[str, Any]]  # as last told
    live: Mapped[bool] = mapped_column(default=False)  # false for a spike that was found too late to page
    paged_at: Mapped[datetime | None]
    acknowledged_until: Mapped[datetime | None]
    resolved_at: Mapped[datetime | None]
    # `descriptions`, `intents`, `verdict` and `remark`; none until it has been worked out, after the page.
    insight: Mapped[dict[str, Any] | None]
    # What its page draws, as of the detector's last pass: `workers.alerting.pictures.incident_picture`.
    picture: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)


class InsightJob(Base):
    """Where the work on one incident's insight stands. It is apart, so that it never locks the incident's row."""

    __tablename__ = "insight_jobs"

    incident_id: Mapped[UUID] = mapped_column(ForeignKey(StoredIncident.id), primary_key=True)
    observed: Mapped[int]  # the incident's complaints when it was last asked for
    attempts: Mapped[int] = mapped_column(default=0)
    due_at: Mapped[datetime | None]  # none when it is done, or given up


class IncidentEvent(Base):
    """One line of an incident's timeline."""

    __tablename__ = "incident_events"
    __table_args__ = (Index("incident_events_by_incident", "incident_id"),)

    id: Mapped[BigId]
    incident_id: Mapped[UUID] = mapped_column(ForeignKey(StoredIncident.id))
    at: Mapped[datetime]
    kind: Mapped[str]
    detail: Mapped[str] = mapped_column(default="")


class Silence(Base):
    __tablename__ = "silences"

    id: Mapped[Id]
    app_id: Mapped[int] = mapped_column(ForeignKey(App.id))
    feature: Mapped[str | None]  # none for all of them
    until: Mapped[datetime]


class MonitoringAlert(Base):
    """Something that keeps gripewatch from seeing a spike, or from telling of one."""

    __tablename__ = "monitoring_alerts"
    __table_args__ = (
        Index("monitoring_alerts_open", "app_id", "key", unique=True, postgresql_where=text("cleared_at IS NULL")),
    )

    id: Mapped[UUID] = mapped_column(primary_key=True, default=uuid4)
    app_id: Mapped[int] = mapped_column(ForeignKey(App.id))
    key: Mapped[str]
    message: Mapped[str]
    raised_at: Mapped[Now]
    cleared_at: Mapped[datetime | None]


class DeliveryState(StrEnum):
    WAITING = "waiting"
    SENT = "sent"
    FAILED = "failed"
    SKIPPED = "skipped"  # overtaken by a later notice, or of a kind that the channel has no place for


class Delivery(Base):
    """One notice to one channel."""

    __tablename__ = "deliveries"
    __table_args__ = (
        Index("deliveries_by_subject", "subject_id", "channel", "id"),
        Index("deliveries_by_app", "app_id"),
        Index("deliveries_by_sending", "channel", "sent_at"),
        Index("deliveries_unsent", "channel", "id", postgresql_where=text("state <> 'sent'")),
    )

    id: Mapped[BigId]
    key: Mapped[UUID] = mapped_column(default=uuid4)  # the same on every attempt
    app_id: Mapped[int | None] = mapped_column(ForeignKey(App.id))  # none once the app is deleted
    subject_id: Mapped[UUID]  # the incident or monitoring alert
    channel: Mapped[str] = mapped_column(ForeignKey(Channel.name))
    body: Mapped[dict[str, Any]]
    state: Mapped[str] = mapped_column(default=DeliveryState.WAITING)
    attempts: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[Now]
    due_at: Mapped[Now]
    sent_at: Mapped[datetime | None]
    error: Mapped[str | None]
