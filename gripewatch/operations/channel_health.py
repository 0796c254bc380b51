"""Whether each channel is taking its notices."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from models.tables.apps import App, Channel
from models.tables.incidents import Delivery, DeliveryState


@dataclass(frozen=True)
class ChannelHealth:
    name: str
    type: str
    apps: list[str]
    waiting: int
    failed: int
    oldest_waiting_seconds: float
    last_sent_at: datetime | None
    error: str | None  # the latest, unless a notice has got through since


def channel_health(session: Session, apps: list[App], now: datetime) -> list[ChannelHealth]:
    is_waiting, is_unsent = Delivery.state == DeliveryState.WAITING, Delivery.state != DeliveryState.SENT
    figures = select(
        func.count().filter(is_waiting),
        func.count().filter(Delivery.state == DeliveryState.FAILED),
        func.min(Delivery.created_at).filter(is_waiting),
    ).where(is_unsent)
    channels = []
    for channel in session.scalars(select(Channel).order_by(Channel.name)).all():
        mine = Delivery.channel == channel.name
        users = [
            app.name for app in apps if not app.paused and any(s["channel"] == channel.name for s in app.subscriptions)
        ]
        waiting, failed, oldest = session.execute(figures.where(mine)).one()
        if not users and not waiting:
            continue  # it has left the config
        sent_at = session.scalar(select(func.max(Delivery.sent_at)).where(mine))
        is_current = is_waiting | (Delivery.due_at > (sent_at or Delivery.created_at))
        errors = select(Delivery.error).where(mine, is_unsent, Delivery.error.is_not(None), is_current)
        error = session.scalar(
            errors.where(Delivery.state != DeliveryState.SKIPPED).order_by(Delivery.id.desc()).limit(1)
        )
        wait = (now - (oldest or now)).total_seconds()
        channels.append(
            ChannelHealth(channel.name, channel.settings["type"], users, waiting, failed, wait, sent_at, error)
        )
    return channels
