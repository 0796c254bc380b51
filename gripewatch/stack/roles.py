"""The processes that make up gripewatch, besides its two servers."""

from enum import StrEnum

DEFAULT_PORTS = {"web": 8000, "flower": 5555}
LOOPBACK = "127.0.0.1"


class Role(StrEnum):
    SCORER = "scorer"
    ALERTING = "alerting"
    DELIVERY = "delivery"
    POLLING = "polling"
    INSIGHT = "insight"
    BEAT = "beat"
    FLOWER = "flower"
    WEB = "web"

    @property
    def kind(self) -> str:
        """As `status` lists it."""
        return "worker" if self in (Role.ALERTING, Role.DELIVERY, Role.POLLING, Role.INSIGHT) else self.value
