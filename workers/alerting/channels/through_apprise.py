"""E-mail, and the other services that Apprise knows."""

import logging

from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat, NotifyType, OverflowMode

from models.channel_config import AppriseChannel
from models.records import Severity
from workers.alerting.channels.outgoing import CLOSING, WAKING
from workers.alerting.channels.transport import DeliveryError, reveal
from workers.alerting.channels.wording import defuse, wording
from workers.alerting.notices import Notice

# Their logs can quote a URL, or what a server echoed.
for _library in "apprise", "urllib3":
    logging.getLogger(_library).setLevel(logging.CRITICAL)


def send(channel: AppriseChannel, notice: Notice) -> None:
    url = reveal(channel.url)
    service = _service(url)
    # Many chat services render markup and mentions even in what Apprise sends as plain text.
    words = wording(notice, str if url.lower().startswith(("mailto://", "mailtos://")) else defuse)
    sent = Apprise(service).notify(
        title=words.title, body=words.body or words.title, notify_type=_kind(notice), body_format=NotifyFormat.TEXT
    )
    if not sent:  # it does not say whether another try could help
        raise DeliveryError(f"{service.service_name} did not take it; `apprise -vv -b test URL` shows why")


def _service(url: str) -> NotifyBase:
    if url.lower().startswith("pagerduty://"):
        raise DeliveryError("use `type: pagerduty`; through Apprise every notice would page, and none would resolve")
    asset = AppriseAsset(async_mode=False, interpret_emojis=False, http_redirects=False)
    # With several URLs in one channel, a retry for one would repeat the notice to the others.
    service = Apprise.instantiate(url, asset=asset) if url.split() == [url] else None
    if service is None:
        raise DeliveryError("its URL is not one URL that Apprise knows")
    if service.overflow_mode == OverflowMode.UPSTREAM:  # which leaves a long notice for the service to refuse
        service.overflow_mode = OverflowMode.TRUNCATE
    return service


def _kind(notice: Notice) -> NotifyType:
    if notice.type in WAKING:
        return NotifyType.FAILURE if notice.type.severity is Severity.PAGE else NotifyType.WARNING
    return NotifyType.SUCCESS if notice.type in CLOSING else NotifyType.INFO
