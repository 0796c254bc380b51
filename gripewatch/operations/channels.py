"""Sends a marked test notice straight from this process, past the outbox."""

from collections.abc import Sequence
from datetime import UTC, datetime
from uuid import uuid4

from sqlalchemy import select

from models.addresses import Address
from models.channel_config import ChannelConfig
from models.database import transaction
from models.errors import NotFoundError
from models.tables.apps import Channel, users_apps
from workers.alerting.channels.outgoing import Outgoing
from workers.alerting.channels.registry import channel_config, send_notice
from workers.alerting.channels.transport import DeliveryError, only_delivery_errors
from workers.alerting.notices import Notice, NoticeType, link_in
from workers.alerting.outbox import notice_body


def stored_channels(only_in_use: bool) -> list[ChannelConfig]:
    """A channel that has left the config file stays in the database, but is no longer in use."""
    with transaction() as session:
        in_use = {each["channel"] for app in users_apps(session) if not app.paused for each in app.subscriptions}
        stored = session.scalars(select(Channel).order_by(Channel.name))
        return [channel_config(each.settings) for each in stored if each.name in in_use or not only_in_use]


def choose(channels: Sequence[ChannelConfig], name: str | None) -> list[ChannelConfig]:
    if not channels:
        raise NotFoundError("there is no channel to test; add one under `channels`, and name it in an app")
    if chosen := [channel for channel in channels if name in (None, channel.name)]:
        return chosen
    raise NotFoundError(f"there is no channel named {name!a}; the channels are: {', '.join(c.name for c in channels)}")


def public_url() -> str | None:
    with transaction() as session:
        return Address.WEB.recorded(session)


def send_test_notice(channel: ChannelConfig, site: str | None = None) -> str | None:
    """Why it failed, if it did."""
    facts = {"message": f"this is a test of the channel {channel.name}; nothing is wrong"}
    facts |= link_in(site, NoticeType.TEST, "gripewatch", None)
    body = notice_body("gripewatch", NoticeType.TEST, uuid4(), facts, datetime.now(UTC))
    try:
        with only_delivery_errors():
            send_notice(channel, Outgoing(Notice(str(uuid4()), body)))
    except DeliveryError as error:
        return str(error)
    return None
