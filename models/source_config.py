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
    type: str = Field(description="Which store, and how it is read")
    app: str = Field(description="The store's id for the app, or the URL of its page")
    key: Secret | None = Field(default=None, description="For a store's own API")
    key_id: str | None = Field(default=None, description="For `app-store-connect`")
    issuer_id: str | None = Field(default=None, description="For `app-store-connect`, with a team key")
    storefronts: Codes = Field(
        default_factory=list, description="For `apple-feed`, such as `[us, gb]`. Each is a poll of its own"
    )
    languages: Codes = Field(
        default_factory=list, description="For `google-play-pages`, such as `[en, pt-BR]`. Each is a poll of its own"
    )
    every_minutes: Annotated[float, Field(ge=1, le=1440)] = Field(
        default=5, description="How often the newest reviews are read"
    )
    base_url: Annotated[str, AfterValidator(_safe_for_credentials)] | None = Field(
        default=None, description="In place of the store's address: `https://`, or `http://` on loopback"
    )
