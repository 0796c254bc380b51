"""The schema of the config file's channels. A credential is always a `Secret`."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Discriminator, Field, Tag, field_validator

from models.schema import Name, PlacedError, PlainUrl, Strict
from models.secrets import Secret

_OWN_LABELS = ("alertname", "app", "feature", "id", "reminder", "severity")


def _form(value: Any) -> str:
    return "<text>" if isinstance(value, str) else "<secret>"


def _someone_in_slack(mention: str) -> str:
    if not re.fullmatch(r"here|channel|[SUW][A-Z0-9]{2,20}", mention):
        raise ValueError("must be here, channel, or the id of a member (U012AB3CD) or of a user group (S012AB3CD)")
    return mention


Url = Annotated[Annotated[PlainUrl, Tag("<text>")] | Annotated[Secret, Tag("<secret>")], Discriminator(_form)]


class WebhookChannel(Strict):
    name: Name
    type: Literal["webhook"]
    url: Url
    secret: Secret | None = None


class PagerDutyChannel(Strict):
    name: Name
    type: Literal["pagerduty"]
    routing_key: Secret
    region: Literal["us", "eu"] = "us"
    base_url: PlainUrl | None = None  # in place of the region's own


class SlackChannel(Strict):
    name: Name
    type: Literal["slack"]
    url: Secret
    mention: Annotated[str, AfterValidator(_someone_in_slack)] | None = None


class AlertmanagerChannel(Strict):
    name: Name
    type: Literal["alertmanager"]
    urls: Annotated[list[Url], Field(min_length=1)]  # one for each instance
    labels: dict[str, str] = Field(default_factory=dict)

    @field_validator("labels")
    @classmethod
    def _free_and_valid(cls, labels: dict[str, str]) -> dict[str, str]:
        for name in labels:
            if name in _OWN_LABELS:
                raise PlacedError("gripewatch sets this label itself", name)
            if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
                raise PlacedError("a label's name is letters, digits and underscores, and starts with no digit", name)
        return labels


class AppriseChannel(Strict):
    name: Name
    type: Literal["apprise"]
    url: Secret


ChannelConfig = Annotated[
    WebhookChannel | PagerDutyChannel | SlackChannel | AlertmanagerChannel | AppriseChannel, Field(discriminator="type")
]
