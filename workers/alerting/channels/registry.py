"""Picks the module for a channel's type."""

from datetime import timedelta
from typing import Any, assert_never

from pydantic import TypeAdapter

from models.channel_config import ChannelConfig
from workers.alerting.channels import alertmanager, pagerduty, slack, webhook
from workers.alerting.channels.outgoing import Outgoing

_SCHEMA = TypeAdapter[ChannelConfig](ChannelConfig)
# Slack takes a message a second. PagerDuty takes 120 events a minute, and a notice can be two.
GAPS = {"slack": timedelta(seconds=1), "pagerduty": timedelta(seconds=1)}


def channel_config(settings: dict[str, Any]) -> ChannelConfig:
    return _SCHEMA.validate_python(settings)


def send_notice(channel: ChannelConfig, outgoing: Outgoing) -> bool:
    """False if the service has no place for such a notice. Raises `DeliveryError` if it did not take it."""
    match channel.type:
        case "webhook":
            webhook.send(channel, outgoing.notice)
        case "pagerduty":
            pagerduty.send(channel, outgoing)
        case "slack":
            slack.send(channel, outgoing.notice)
        case "alertmanager":
            if not alertmanager.takes(outgoing.notice.type):
                return False
            alertmanager.send(channel, outgoing)
        case "apprise":
            from workers.alerting.channels import through_apprise  # slow to import, and most processes never need it

            through_apprise.send(channel, outgoing.notice)
        case _:
            assert_never(channel)
    return True
