"""The schema of the config file's channels."""

from typing import Annotated, Any, Literal

from pydantic import Discriminator, Tag

from models.schema import Name, PlainUrl, Strict
from models.secrets import Secret


def _form(value: Any) -> str:
    return "<text>" if isinstance(value, str) else "<secret>"


Url = Annotated[Annotated[PlainUrl, Tag("<text>")] | Annotated[Secret, Tag("<secret>")], Discriminator(_form)]


class WebhookChannel(Strict):
    name: Name
    type: Literal["webhook"]
    url: Url


ChannelConfig = WebhookChannel
