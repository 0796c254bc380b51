"""Notices wait here, written in the transaction that decided them, until a channel has taken them."""

from collections.abc import Collection
from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import Select, exists, func, select
from sqlalchemy.orm import Session, aliased

from models.database import transaction
from models.records import Severity
from models.tables.apps import App
from models.tables.incidents import Delivery, DeliveryState
from producers.celery_app import Queue, Task, send
from workers.alerting.notices import NoticeType, summary

_OPENING = (NoticeType.OPENED, NoticeType.MONITORING_RAISED)


def notice_body(app: str, kind: NoticeType, subject_id: UUID, facts: dict[str, Any], now: datetime) -> dict[str, Any]:
    data = {
        "id": str(subject_id),
        "app": app,
        "features": [],
        "severity": kind.severity,
        "summary": summary(kind, app, facts),
    }
    return {"type": kind, "timestamp": now.isoformat(), "data": data | facts}


def post(
    session: Session,
    app: App,
    kind: NoticeType,
    subject_id: UUID,
    facts: dict[str, Any],
    channels: Collection[str],
    now: datetime,
) -> None:
    for channel in sorted(channels):
        body = notice_body(app.name, kind, subject_id, facts, now)
        session.add(Delivery(app_id=app.id, subject_id=subject_id, channel=channel, body=body))


def subscribed_channels(app: App, severity: Severity, features: Collection[str] | None = None) -> set[str]:
    """With no features given, the notice concerns the whole app."""
    subscriptions = [each for each in app.subscriptions if severity in each["severities"]]
    matching = {
        each["channel"]
        for each in subscriptions
        if features is None or each["features"] is None or set(each["features"]) & set(features)
    }
    # A spike that no route names must still reach someone.
    return matching or {each["channel"] for each in subscriptions}


def channels_told(session: Session, subject_id: UUID) -> set[str]:
    opened = Delivery.body["type"].astext.in_(_OPENING)
    return set(session.scalars(select(Delivery.channel).where(Delivery.subject_id == subject_id, opened)))


def due_deliveries() -> Select[Delivery]:
    """None overtakes an earlier notice of the same subject in the same channel."""
    earlier = aliased(Delivery)
    is_behind = exists().where(
        earlier.subject_id == Delivery.subject_id,
        earlier.channel == Delivery.channel,
        earlier.id < Delivery.id,
        earlier.state == DeliveryState.WAITING,
    )
    return select(Delivery).where(Delivery.state == DeliveryState.WAITING, Delivery.due_at <= func.now(), ~is_behind)


def wake_channels() -> None:
    with transaction() as session:
        channels = session.scalars(due_deliveries().with_only_columns(Delivery.channel).distinct()).all()
    for channel in channels:
        send(Task.DELIVER, Queue.DELIVERY, channel)
