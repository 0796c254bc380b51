"""Prometheus Alertmanager's API v2. It forgets an alert that is not sent again."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from models.channel_config import AlertmanagerChannel
from models.records import Severity
from models.secrets import Secret
from workers.alerting.channels.outgoing import CLOSING, WAKING, Outgoing
from workers.alerting.channels.transport import DeliveryError, UnexpectedError, only_delivery_errors, post_json, reveal
from workers.alerting.channels.wording import defuse, wording
from workers.alerting.notices import Notice, NoticeType

log = logging.getLogger(__name__)

# Long enough that a restart of gripewatch is not taken for the end of an incident.
LIFETIME = timedelta(hours=1)
_TEST_LIFETIME = timedelta(minutes=2)  # outlasts the default `group_wait`
_KINDS = {
    Severity.PAGE: {"alertname": "GripewatchIncident", "severity": "critical"},
    Severity.WARNING: {"alertname": "GripewatchMonitoring", "severity": "warning"},
    Severity.INFO: {"alertname": "GripewatchTest", "severity": "info"},
}
_HINTS = {404: "give Alertmanager's own address, without /api/v2/alerts"}


def takes(kind: NoticeType) -> bool:
    """The default route notifies of every alert, so there is no quiet way to tell of a digest."""
    return kind.severity is not Severity.INFO or kind is NoticeType.TEST


def send(channel: AlertmanagerChannel, outgoing: Outgoing) -> None:
    _post_to_all(channel, _alerts(channel, outgoing), needs_all=outgoing.notice.type is NoticeType.TEST)


def resend(channel: AlertmanagerChannel, standing: Sequence[Outgoing]) -> None:
    alerts = []
    for each in standing:
        with suppress(UnexpectedError), only_delivery_errors():  # one faulty notice must not let the others lapse
            alerts += _alerts(channel, each)
    _post_to_all(channel, alerts, needs_all=False)


def _post_to_all(channel: AlertmanagerChannel, alerts: list[dict[str, Any]], needs_all: bool) -> None:
    """Otherwise one instance is enough, as the others catch up at the next re-send."""
    with ThreadPoolExecutor(len(channel.urls)) as pool:
        results = pool.map(lambda url: _post(url, alerts), channel.urls)
    errors = {number: error for number, error in enumerate(results, 1) if error}
    if not errors:
        return
    cause = "; ".join(f"instance {number}: {error}" for number, error in errors.items())
    if len(errors) < len(channel.urls) and not needs_all:
        log.warning("%s reached only some instances: %s", channel.name, cause)
        return
    raise DeliveryError(
        cause,
        permanent=all(error.permanent for error in errors.values()),
        throttled=any(error.throttled for error in errors.values()),
        retry_after=max((error.retry_after for error in errors.values() if error.retry_after), default=None),
    )


def _post(url: str | Secret, alerts: list[dict[str, Any]]) -> DeliveryError | None:
    try:
        post_json(f"{reveal(url).rstrip('/')}/api/v2/alerts", alerts, _HINTS)
    except DeliveryError as error:
        return error
    return None


def _alerts(channel: AlertmanagerChannel, outgoing: Outgoing) -> list[dict[str, Any]]:
    notice, now = outgoing.notice, datetime.now(UTC)
    is_test = notice.type is NoticeType.TEST
    openers = [*outgoing.earlier_alerts, *([notice] if is_test or notice.type in WAKING else [])]
    alerts = []
    for opener in openers:
        # Both times lie a little in the past, in case Alertmanager's clock is behind ours.
        starts_at = min(datetime.fromisoformat(opener.body["timestamp"]), now) - timedelta(minutes=1)
        ends_at = now - timedelta(minutes=1)
        if opener is openers[-1] and notice.type not in CLOSING:
            ends_at = now + (_TEST_LIFETIME if is_test else LIFETIME)
        alerts.append(
            {
                "labels": channel.labels | _labels(opener),
                "annotations": _annotations(notice),
                "startsAt": starts_at.isoformat(),
                "endsAt": ends_at.isoformat(),
                **({"generatorURL": notice.data["url"]} if "url" in notice.data else {}),
            }
        )
    return alerts


def _labels(opener: Notice) -> dict[str, str]:
    """They are the alert's identity, so they come from the notice that opened it, whatever has changed since."""
    labels = _KINDS[opener.type.severity] | {"app": opener.data["app"], "id": opener.data["id"]}
    if opener.data["features"]:
        labels["feature"] = opener.data["features"][0]
    if opener.type is NoticeType.REMINDER:
        labels["reminder"] = opener.key
    return labels


def _annotations(notice: Notice) -> dict[str, str]:
    words = wording(notice, defuse)  # the user's templates pass annotations on unescaped
    annotations = {
        "summary": words.title,
        "description": words.body,
        "features": ", ".join(notice.data["features"]),
        "runbook_url": next(iter(words.runbooks.values()), ""),
    }
    return {name: text for name, text in annotations.items() if text}
