"""Notices wait here, written in the transaction that decided them, until a channel has taken them."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from sqlalchemy import Select, case, exists, func, select, union
from sqlalchemy.orm import Session, aliased

from models.addresses import Address
from models.records import Severity
from models.tables.apps import App, Channel
from models.tables.incidents import Delivery, DeliveryState, MonitoringAlert, StoredIncident
from producers.celery_app import Queue, Task
from workers.alerting.channels.outgoing import CLOSING, OPENING, WAKING, Outgoing
from workers.alerting.notices import Notice, NoticeType, link_in, summary
from workers.waking import wake_each

LONGEST_GAP = timedelta(seconds=1)  # a sender waits this long for a held channel; after longer, a tick wakes it
OPEN_SUBJECTS = union(
    select(StoredIncident.id).filter_by(resolved_at=None), select(MonitoringAlert.id).filter_by(cleared_at=None)
)

_NOW = func.statement_timestamp()
_OTHER = aliased(Delivery)
_SAME_SUBJECT = (_OTHER.subject_id == Delivery.subject_id) & (_OTHER.channel == Delivery.channel)
_TYPE = Delivery.body["type"].astext
_OTHER_TYPE = _OTHER.body["type"].astext


def notice_body(app: str, kind: NoticeType, subject_id: UUID, facts: dict[str, Any], now: datetime) -> dict[str, Any]:
    data: dict[str, Any] = {
        "id": str(subject_id),
        "app": app,
        "features": [],
        "severity": kind.severity,
        "summary": facts.get("summary") or summary(kind, app, facts),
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
        link = link_in(Address.WEB.recorded(session), kind, app.name, subject_id)
        body = notice_body(app.name, kind, subject_id, facts | link, now)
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
    opened = _TYPE.in_(OPENING)
    return set(session.scalars(select(Delivery.channel).where(Delivery.subject_id == subject_id, opened)))


def due_deliveries() -> Select[Delivery]:
    """None overtakes an earlier notice of the same subject in the same channel, but a reminder may pass an update."""
    is_behind = exists().where(
        _SAME_SUBJECT,
        _OTHER.id < Delivery.id,
        _OTHER.state == DeliveryState.WAITING,
        (_OTHER_TYPE != NoticeType.UPDATED) | (_TYPE != NoticeType.REMINDER),
    )
    return select(Delivery).where(Delivery.state == DeliveryState.WAITING, Delivery.due_at <= _NOW, ~is_behind)


def next_delivery(session: Session, channel: str) -> Delivery | None:
    """Pages first, with any acknowledgement that a reminder waits behind; then monitoring alerts; then the oldest."""
    has_reminder = exists().where(
        _SAME_SUBJECT, _OTHER.state == DeliveryState.WAITING, _OTHER_TYPE == NoticeType.REMINDER
    )
    urgency = case(
        ((_TYPE == NoticeType.OPENED) | (has_reminder & (_TYPE != NoticeType.UPDATED)), 0),
        (_TYPE == NoticeType.MONITORING_RAISED, 1),
        else_=2,
    )
    return session.scalar(due_deliveries().where(Delivery.channel == channel).order_by(urgency, Delivery.id).limit(1))


def is_overtaken(session: Session, delivery: Delivery) -> bool:
    """Whether sending it now, as after `gripewatch retry`, would undo a later notice. An update undoes only updates."""
    later = exists().where(
        _SAME_SUBJECT,
        _OTHER.id > Delivery.id,
        _OTHER.state == DeliveryState.SENT,
        (_OTHER_TYPE != NoticeType.UPDATED) | (_TYPE == NoticeType.UPDATED),
    )
    return session.scalar(select(Delivery.id).where(Delivery.id == delivery.id, later)) is not None


def outgoing(session: Session, delivery: Delivery) -> Outgoing:
    waking = select(Delivery).filter_by(subject_id=delivery.subject_id, channel=delivery.channel)
    earlier = session.scalars(waking.where(Delivery.id < delivery.id, _TYPE.in_(WAKING)).order_by(Delivery.id)).all()
    # The last that was sent closed those before it. One that failed since may still have opened its alert.
    first = max((index for index, each in enumerate(earlier) if each.state == DeliveryState.SENT), default=0)
    return Outgoing(_notice(delivery), tuple(map(_notice, earlier[first:])))


def standing_deliveries(session: Session, channel: str, ended_within: timedelta) -> list[Delivery]:
    """The last word on each subject that is open in a channel or has just ended, unless that still waits its turn."""
    is_last = ~exists().where(_SAME_SUBJECT, _OTHER.id > Delivery.id)
    was_opened = exists().where(_SAME_SUBJECT, _OTHER_TYPE.in_(OPENING))
    is_current = _TYPE.not_in(CLOSING) | (func.coalesce(Delivery.sent_at, Delivery.due_at) > _NOW - ended_within)
    mine = select(Delivery.subject_id).filter_by(channel=channel)
    candidates = union(  # so that the channel's history is not read
        OPEN_SUBJECTS,
        mine.where(Delivery.sent_at > _NOW - ended_within),
        mine.where(Delivery.state == DeliveryState.FAILED, Delivery.due_at > _NOW - ended_within),
    )
    tried = select(Delivery).where(Delivery.channel == channel, Delivery.state != DeliveryState.WAITING)
    standing = tried.where(Delivery.subject_id.in_(candidates), is_last, was_opened, is_current)
    return list(session.scalars(standing.order_by(Delivery.id)))


def wake_channels() -> None:
    has_work = Channel.name.in_(due_deliveries().with_only_columns(Delivery.channel)) | (Channel.resend_at <= _NOW)
    is_free = func.coalesce(Channel.held_until, _NOW) <= _NOW + LONGEST_GAP
    wake_each(Task.DELIVER, Queue.DELIVERY, select(Channel.name).where(has_work, is_free))


def _notice(delivery: Delivery) -> Notice:
    return Notice(str(delivery.key), delivery.body)
