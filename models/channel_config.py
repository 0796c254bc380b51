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
    name: Name = Field(description="As apps name it")
    type: Literal["webhook"]
    url: Url = Field(description="Private addresses are allowed. Redirects are not followed")
    secret: Secret | None = Field(
        default=None, description="Signs each notice: `whsec_` and 24 to 64 random bytes in base64"
    )


class PagerDutyChannel(Strict):
    name: Name = Field(description="As apps name it")
    type: Literal["pagerduty"]
    routing_key: Secret = Field(description="The 32-character key of an Events API v2 integration")
    region: Literal["us", "eu"] = Field(default="us", description="The account's service region")
    base_url: PlainUrl | None = Field(
        default=None, description="A proxy or compatible service, in place of the region's address"
    )


class SlackChannel(Strict):
    name: Name = Field(description="As apps name it")
    type: Literal["slack"]
    url: Secret = Field(description="An incoming webhook's URL")
    mention: Annotated[str, AfterValidator(_someone_in_slack)] | None = Field(
        default=None, description="`here`, `channel`, a member's id (`U012AB3CD`) or a user group's (`S012AB3CD`)"
    )


class AlertmanagerChannel(Strict):
    name: Name = Field(description="As apps name it")
    type: Literal["alertmanager"]
    urls: Annotated[list[Url], Field(min_length=1)] = Field(
        description="Every instance, not a load balancer. One with `user:password@` must be a secret"
    )
    labels: dict[str, str] = Field(default_factory=dict, description="Added to every alert")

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
    name: Name = Field(description="As apps name it")
    type: Literal["apprise"]
    url: Secret = Field(description="One Apprise URL")


ChannelConfig = Annotated[
    WebhookChannel | PagerDutyChannel | SlackChannel | AlertmanagerChannel | AppriseChannel, Field(discriminator="type")
]
