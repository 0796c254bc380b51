"""The schema of the config file's channels."""

from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Discriminator, Tag

from models.schema import Name, Strict
from models.secrets import Secret


def check_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.split() == [url]
    except ValueError:
        usable = False
    if not usable:
        raise ValueError("must be a URL that starts with http:// or https://")
    return url


def _without_password(url: str) -> str:
    if urlsplit(url).password:
        raise ValueError("holds a password; give the URL as {env: NAME} or {file: PATH}")
    return url


def _form(value: Any) -> str:
    return "<text>" if isinstance(value, str) else "<secret>"


PlainUrl = Annotated[str, AfterValidator(check_url), AfterValidator(_without_password)]
Url = Annotated[Annotated[PlainUrl, Tag("<text>")] | Annotated[Secret, Tag("<secret>")], Discriminator(_form)]


class WebhookChannel(Strict):
    name: Name
    type: Literal["webhook"]
    url: Url


ChannelConfig = WebhookChannel
