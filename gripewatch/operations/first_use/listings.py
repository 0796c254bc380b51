"""What the URL of an app's page in a store tells about the app."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from models.records import SourceName
from producers.stores.app_ids import app_in_url
from producers.stores.registry import STORES
from producers.stores.store import Store

_NOT_A_NAME = {"com", "org", "net", "io", "co", "android", "app", "apps", "mobile"}


@dataclass(frozen=True)
class Listing:
    source: SourceName
    app: str
    name: str
    part: str | None  # the storefront or language that the page was shown in


def listing_at(url: str) -> Listing | None:
    if (found := app_in_url(url)) is None:
        return None
    source, app = found
    slug = re.search(r"/app/([^/?]+)/id\d|/app/\d+/([^/?#]+)", url)
    name = unquote(slug[1] or slug[2]) if slug else ""
    if source is SourceName.GOOGLE_PLAY:
        name = "-".join(word for word in app.split(".")[1:] if word not in _NOT_A_NAME)
    part = re.search(r"apple\.com/([a-z]{2})/|[?&]hl=([a-z]{2,3})\b", url.replace("_", "-"))
    return Listing(source, app, app_name(name), (part[1] or part[2]) if part else None)


def app_name(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", text.lower()))[:40].strip("-") or "my-app"


def stores_for(source: SourceName) -> list[type[Store]]:
    """The documented ones first: the others are read only when asked for by name."""
    return sorted((store for store in STORES.values() if store.source is source), key=lambda store: store.unreliable)
