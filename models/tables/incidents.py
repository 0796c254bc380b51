"""Incidents, monitoring alerts, and the outbox that tells people of both."""

from datetime import datetime
from enum import StrEnum
from typing import Any
from uuid import UUID, uuid4

from sqlalchemy import ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column, relationship

from models.tables.apps import App, Channel
from models.tables.base import Base, BigId, Id, Now


class StoredIncident(Base):
    __tablename__ = "incidents"
    __table_args__ = (Index("incidents_by_app", "app_id", "resolved_at"),)

    id: Mapped[UUID] = mapped_column(primary_key=True, default=uuid4)
    app_id: Mapped[int] = mapped_column(ForeignKey(App.id))
    created_at: Mapped[Now]
    paged_at: Mapped[datetime | None]  # none for a spike that was found too late to page
    resolved_at: Mapped[datetime | None]
    notice: Mapped[dict[str, Any]]  # the facts as last told
    spikes: Mapped[list["StoredSpike"]] = relationship(order_by="StoredSpike.id", lazy="selectin")


class StoredSpike(Base):
    """One feature's part in an incident. `workers.alerting.spikes.Spike` explains the columns."""

    __tablename__ = "spikes"
    __table_args__ = (Index("spikes_by_incident", "incident_id"),)

    id: Mapped[Id]
    incident_id: Mapped[UUID] = mapped_column(ForeignKey(StoredIncident.id))
    feature: Mapped[str]
    onset: Mapped[datetime]
    found_at: Mapped[datetime]
    ended_at: Mapped[datetime | None]
    ending: Mapped[str | None]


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


class Delivery(Base):
    """One notice to one channel."""

    __tablename__ = "deliveries"
    __table_args__ = (
        Index("deliveries_by_subject", "subject_id", "channel", "id"),
        Index("deliveries_unsent", "channel", "id", postgresql_where=text("state <> 'sent'")),
    )

    id: Mapped[BigId]
    key: Mapped[UUID] = mapped_column(default=uuid4)  # the same on every attempt
    app_id: Mapped[int] = mapped_column(ForeignKey(App.id))
    subject_id: Mapped[UUID]  # the incident or monitoring alert
    channel: Mapped[str] = mapped_column(ForeignKey(Channel.name))
    body: Mapped[dict[str, Any]]
    state: Mapped[str] = mapped_column(default=DeliveryState.WAITING)
    attempts: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[Now]
    due_at: Mapped[Now]
    sent_at: Mapped[datetime | None]
    error: Mapped[str | None]
