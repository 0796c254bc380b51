"""The notice itself, as JSON, signed as Standard Webhooks lays down if the channel has a secret."""

import re
from datetime import UTC, datetime

import orjson
from standardwebhooks.webhooks import Webhook

from models.channel_config import WebhookChannel
from models.secrets import Secret
from workers.alerting.channels.transport import JSON, DeliveryError, request, reveal
from workers.alerting.notices import Notice

_SECRET = re.compile(r"whsec_(?:[A-Za-z0-9+/]{4}){8,21}(?:[A-Za-z0-9+/]{2,3}={0,2})?")


def send(channel: WebhookChannel, notice: Notice) -> None:
    body, now = orjson.dumps(notice.body), datetime.now(UTC)
    headers = JSON | {"webhook-id": notice.key, "webhook-timestamp": str(int(now.timestamp()))}
    if channel.secret:
        headers["webhook-signature"] = " ".join(each.sign(notice.key, now, body) for each in signers(channel.secret))
    request("POST", channel.url, body, headers)


def signers(secret: Secret) -> list[Webhook]:
    """More than one while a secret is being replaced."""
    keys = reveal(secret).split()
    if not all(map(_SECRET.fullmatch, keys)):
        raise DeliveryError("its secret must be whsec_ and then 24 to 64 random bytes in base64")
    return [Webhook(key) for key in keys]
