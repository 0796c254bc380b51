"""Sends a channel's due notices. Success is recorded last, so a crash repeats a notice and never loses one."""

import logging
import time
import zlib
from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from models.channel_config import AlertmanagerChannel
from models.database import Lock, database_time, transaction, try_lock
from models.tables.apps import Channel
from models.tables.incidents import Delivery, DeliveryState
from producers.celery_app import Queue, Task, send
from workers.alerting.channels import alertmanager
from workers.alerting.channels.outgoing import CLOSING
from workers.alerting.channels.registry import GAPS, channel_config, send_notice
from workers.alerting.channels.transport import DeliveryError, UnexpectedError, only_delivery_errors
from workers.alerting.outbox import LONGEST_GAP, is_overtaken, next_delivery, outgoing, standing_deliveries

log = logging.getLogger(__name__)

RESEND_EVERY = timedelta(minutes=1)
TURN_SECONDS = 10
_RESEND_ENDINGS_FOR = timedelta(minutes=5)
_LONGEST_PAUSE = timedelta(seconds=30)
_GIVE_UP_AFTER = timedelta(days=3)
_ATTEMPTS_IF_UNEXPECTED = 3


def deliver(channel: str) -> None:
    """A busy channel goes to the back of the queue after its turn, so that it keeps no other waiting for a thread."""
    deadline = time.monotonic() + TURN_SECONDS
    while _send_one(channel):
        if time.monotonic() > deadline:
            send(Task.DELIVER, Queue.DELIVERY, channel)
            return


def _send_one(name: str) -> bool:
    """False if there is nothing to do now, or another sender has the channel."""
    with transaction() as session:
        if not try_lock(session, Lock.CHANNEL, zlib.crc32(name.encode()) >> 1):
            return False
        channel = session.get_one(Channel, name)
        now = database_time(session)
        wait = (channel.held_until or now) - now
        if wait > LONGEST_GAP:
            return False
        if wait > timedelta() and next_delivery(session, name):
            time.sleep(wait.total_seconds())  # before choosing, so that a page that comes meanwhile goes first
        if delivery := next_delivery(session, name):
            _attempt(session, channel, delivery)
        elif channel.resend_at and channel.resend_at <= now and wait <= timedelta():
            _resend(session, channel, now)
        return delivery is not None


def _attempt(session: Session, channel: Channel, delivery: Delivery) -> None:
    if is_overtaken(session, delivery):
        delivery.state = DeliveryState.SKIPPED
        return
    notice = outgoing(session, delivery)
    delivery.attempts += 1
    failure, taken = None, False
    try:
        with only_delivery_errors():
            taken = send_notice(channel_config(channel.settings), notice)
    except DeliveryError as error:
        failure = error
    now, kind = database_time(session), channel.settings.get("type", "")
    if kind in GAPS:
        channel.held_until = now + GAPS[kind]
    if kind == "alertmanager" and channel.resend_at is None:
        channel.resend_at = now + RESEND_EVERY
    if failure:
        _record_failure(channel, delivery, failure, now)
    elif taken:
        delivery.state, delivery.sent_at, delivery.error = DeliveryState.SENT, now, None
        fields = {"type": delivery.body["type"], "id": delivery.subject_id, "channel": channel.name}
        log.info("notice sent", extra={"fields": fields})
    else:
        delivery.state = DeliveryState.SKIPPED


def _record_failure(channel: Channel, delivery: Delivery, error: DeliveryError, now: datetime) -> None:
    log.warning("%s to %s failed: %s", delivery.body.get("type"), channel.name, error)
    delivery.error = str(error)
    will_recur = isinstance(error, UnexpectedError) and delivery.attempts >= _ATTEMPTS_IF_UNEXPECTED
    if error.permanent or will_recur or now - delivery.created_at > _GIVE_UP_AFTER:
        delivery.state = DeliveryState.FAILED
    pause = min(timedelta(seconds=2 ** min(delivery.attempts, 10)), _LONGEST_PAUSE)
    delivery.due_at = now + max(pause, error.retry_after or pause)
    if error.throttled:
        channel.held_until = delivery.due_at


def _resend(session: Session, channel: Channel, now: datetime) -> None:
    """Tell Alertmanager again of everything that is open or has just ended."""
    standing = standing_deliveries(session, channel.name, _RESEND_ENDINGS_FOR)
    if not standing or channel.settings.get("type") != "alertmanager":
        channel.resend_at = None
        return
    notices = [outgoing(session, each) for each in standing]
    try:
        with only_delivery_errors():
            alertmanager.resend(AlertmanagerChannel.model_validate(channel.settings), notices)
    except DeliveryError as error:
        # Back into the outbox, where a channel that keeps failing is noticed and reported.
        for delivery in standing:
            if delivery.state == DeliveryState.SENT and delivery.body["type"] not in CLOSING:
                delivery.state, delivery.attempts, delivery.created_at = DeliveryState.WAITING, 1, now
                _record_failure(channel, delivery, error, database_time(session))
    channel.resend_at = now + RESEND_EVERY
