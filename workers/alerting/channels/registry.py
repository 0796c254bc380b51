"""Picks the module for a channel's type."""

from typing import Any

from models.channel_config import WebhookChannel
from workers.alerting.channels import webhook
from workers.alerting.notices import Notice


def send_notice(settings: dict[str, Any], notice: Notice) -> None:
    """Raises `DeliveryError` unless the service took it."""
    webhook.send(WebhookChannel.model_validate(settings), notice)
