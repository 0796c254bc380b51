"""PagerDuty's Events API v2."""

import re
from typing import Any

from models.channel_config import PagerDutyChannel
from models.records import Severity
from workers.alerting.channels.outgoing import CLOSING, WAKING, Outgoing
from workers.alerting.channels.transport import DeliveryError, post_json, reveal
from workers.alerting.channels.wording import shorten, utf8_size, wording
from workers.alerting.notices import Notice, NoticeType

_REGIONS = {"us": "https://events.pagerduty.com", "eu": "https://events.eu.pagerduty.com"}
_SEVERITIES = {Severity.PAGE: "critical", Severity.WARNING: "warning", Severity.INFO: "info"}
_HINTS = {400: "PagerDuty refused the event; check the routing key and the region"}
# With these, an event stays far below the limit of 512 KB.
_LONGEST_TEXT = 1024
_MOST_LINKS = 20


def send(channel: PagerDutyChannel, outgoing: Outgoing) -> None:
    routing_key = reveal(channel.routing_key)
    if not re.fullmatch(r"[!-~]{32}", routing_key):
        raise DeliveryError("its routing key must be the 32 characters of an Events API v2 integration key")
    base_url = (channel.base_url or _REGIONS[channel.region]).rstrip("/")
    for event in _events(outgoing):
        path = "/v2/enqueue" if "event_action" in event else "/v2/change/enqueue"
        post_json(base_url + path, event | {"routing_key": routing_key}, _HINTS)


def _events(outgoing: Outgoing) -> list[dict[str, Any]]:
    notice, earlier = outgoing.notice, outgoing.earlier_alerts
    if notice.type in WAKING:
        return [_trigger(notice), *(_action("resolve", each) for each in earlier)]
    if notice.type is NoticeType.TEST:
        return [_trigger(notice), _action("resolve", notice)]
    if notice.type in CLOSING:
        return [_action("resolve", each) for each in earlier]
    if notice.type is NoticeType.ACKNOWLEDGED:
        return [_action("acknowledge", each) for each in earlier]
    # A change event notifies nobody. As a trigger, an update would page again if someone had resolved the alert there.
    return [_content(notice)]


def _action(action: str, alert: Notice) -> dict[str, Any]:
    dedup_key = f"{alert.data['id']}/{alert.key}" if alert.type is NoticeType.REMINDER else alert.data["id"]
    return {"event_action": action, "dedup_key": dedup_key}


def _trigger(notice: Notice) -> dict[str, Any]:
    event: dict[str, Any] = _action("trigger", notice) | _content(notice) | {"client": "gripewatch"}
    event["payload"] |= {"severity": _SEVERITIES[notice.type.severity], "class": notice.type.value}
    if "url" in notice.data:
        event["client_url"] = notice.data["url"]
    if notice.data["features"]:
        event["payload"]["component"] = _fit(", ".join(notice.data["features"]))
    return event


def _content(notice: Notice) -> dict[str, Any]:
    words = wording(notice)
    lines = [*words.details, *((f"Quote {number}", quote) for number, quote in enumerate(words.quotes, 1))]
    links = [{"href": url, "text": text} for text, url in words.links.items()]
    payload = {
        "summary": _fit(words.title),
        "source": notice.data["app"],
        "timestamp": notice.body["timestamp"],
        "custom_details": {"Id": notice.data["id"]} | {label: _fit(text) for label, text in lines},
    }
    return {"payload": payload, "links": links[:_MOST_LINKS]}


def _fit(text: str) -> str:
    return shorten(text, _LONGEST_TEXT, utf8_size)
