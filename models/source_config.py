"""The schema of an app's sources. `producers.stores.registry` says which fields each type takes."""

from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from models.schema import Strict
from models.secrets import Secret

_LOOPBACK = ("127.0.0.1", "::1", "localhost")


def _safe_for_credentials(url: str) -> str:
    try:
        parts = urlsplit(url)
        private = parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in _LOOPBACK)
        usable = private and parts.hostname and parts.port != 0 and url.split() == [url]
    except ValueError:
        usable = False
    if not usable:
        raise ValueError("must be a URL that starts with https://, or with http:// on loopback")
    if parts.username or parts.password or parts.query or parts.fragment:
        raise ValueError("must hold no user, password, query or fragment")
    return url.rstrip("/")


def _one_or_many(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Codes = Annotated[list[str], BeforeValidator(_one_or_many)]


class SourceConfig(Strict):
    type: str
    app: str  # the store's id for the app, or the URL of its page
    key: Secret | None = None
    key_id: str | None = None
    issuer_id: str | None = None
    storefronts: Codes = Field(default_factory=list)
    languages: Codes = Field(default_factory=list)
    every_minutes: Annotated[float, Field(ge=1, le=1440)] = 5
    base_url: Annotated[str, AfterValidator(_safe_for_credentials)] | None = None  # in place of the store's own
