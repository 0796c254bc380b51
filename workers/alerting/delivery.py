"""Sends a channel's due notices. Success is recorded last, so a crash repeats a notice and never loses one."""

import logging
import zlib
from datetime import timedelta

from sqlalchemy.orm import Session

from models.database import Lock, database_time, transaction, try_lock
from models.tables.apps import Channel
from models.tables.incidents import Delivery, DeliveryState
from workers.alerting.channels.registry import send_notice
from workers.alerting.channels.transport import DeliveryError
from workers.alerting.notices import Notice
from workers.alerting.outbox import due_deliveries

log = logging.getLogger(__name__)

_LONGEST_PAUSE = timedelta(minutes=1)
_GIVE_UP_AFTER = timedelta(days=3)


def deliver(channel: str) -> None:
    while True:
        with transaction() as session:
            if not try_lock(session, Lock.CHANNEL, zlib.crc32(channel.encode()) >> 1):
                return
            delivery = session.scalar(
                due_deliveries().where(Delivery.channel == channel).order_by(Delivery.id).limit(1)
            )
            if delivery is None:
                return
            _attempt(session, delivery)


def _attempt(session: Session, delivery: Delivery) -> None:
    delivery.attempts += 1
    try:
        send_notice(session.get_one(Channel, delivery.channel).settings, Notice(str(delivery.key), delivery.body))
    except DeliveryError as error:
        now = database_time(session)
        log.warning("%s to %s failed: %s", delivery.body["type"], delivery.channel, error)
        delivery.error = str(error)
        if error.permanent or now - delivery.created_at > _GIVE_UP_AFTER:
            delivery.state = DeliveryState.FAILED
        pause = min(timedelta(seconds=2 ** min(delivery.attempts, 10)), _LONGEST_PAUSE)
        delivery.due_at = now + max(pause, error.retry_after or pause)
    else:
        delivery.state, delivery.sent_at, delivery.error = DeliveryState.SENT, database_time(session), None
