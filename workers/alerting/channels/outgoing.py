"""A notice on its way to one channel, with what the channel must know of its past."""

from dataclasses import dataclass

from workers.alerting.notices import Notice, NoticeType

OPENING = (NoticeType.OPENED, NoticeType.MONITORING_RAISED)
WAKING = (*OPENING, NoticeType.REMINDER)
CLOSING = (NoticeType.RESOLVED, NoticeType.MONITORING_CLEARED)


@dataclass(frozen=True)
class Outgoing:
    notice: Notice
    # The earlier waking notices of its subject, oldest first, whose alerts may still be open in the service.
    # A service does not page twice for one alert, so each waking notice opens its own and closes these.
    earlier_alerts: tuple[Notice, ...] = ()
