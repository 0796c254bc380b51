"""The notice itself, as JSON."""

import orjson

from models.channel_config import WebhookChannel
from workers.alerting.channels.transport import request
from workers.alerting.notices import Notice


def send(channel: WebhookChannel, notice: Notice) -> None:
    headers = {"Content-Type": "application/json", "webhook-id": notice.key}
    request("POST", channel.url, orjson.dumps(notice.body), headers)
