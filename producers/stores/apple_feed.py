"""Apple's public feed of reviews, which is undocumented."""

import re
from datetime import timedelta
from typing import Any

from models.records import SourceName
from producers.stores.client import StoreClient
from producers.stores.errors import DoubtfulError
from producers.stores.store import Record, Store, dig

_LAST_PAGE = 10
# An empty answer may be cached under one spelling while the other has reviews.
_PATHS = ("page={page}/id={app}/sortby=mostrecent", "id={app}/sortBy=mostRecent/page={page}")


class AppleFeed(Store):
    type = "apple-feed"
    source = SourceName.APP_STORE
    summary = "Apple's public feed, for any app. Undocumented, disallowed by Apple's robots.txt, and often empty."
    home = "https://itunes.apple.com"
    split_by = "storefronts"
    page_size = 50
    quota = (30, timedelta(minutes=1))
    hold = timedelta(hours=24)
    unreliable = True

    def fetch(self, client: StoreClient, token: str | None) -> tuple[list[Any], str | None]:
        page = int(token or 1)
        for path in _PATHS:
            url = f"{self.base_url}/{self.part}/rss/customerreviews/{path.format(page=page, app=self.app)}/json"
            feed = client.json("GET", url, throttling=[403], hints={400: "check the storefront"})["feed"]
            entries = feed.get("entry", [])
            # Old feeds began with an entry for the app itself, which has no stars.
            if entries := [each for each in (entries if isinstance(entries, list) else [entries]) if _is_review(each)]:
                last = _last_page(feed)
                more = page < last if last else len(entries) >= self.page_size
                return entries, str(page + 1) if more and page < _LAST_PAGE else None
        if page > 1:
            raise DoubtfulError(f"page {page} is empty, though the page before it promised more")
        return [], None

    def record(self, entry: Any) -> Record:
        names = {"id": "id", "title": "title", "text": "content", "rating": "im:rating", "version": "im:version"}
        fields = {field: dig(entry, name, "label") for field, name in names.items()}
        return fields | {"created_at": dig(entry, "updated", "label"), "country": str(self.part).upper()}


def _is_review(entry: Any) -> bool:
    return "im:rating" in entry


def _last_page(feed: Any) -> int | None:
    """The links lead to the XML form, so only the number is of use."""
    for link in feed.get("link", ()):
        if dig(link, "attributes", "rel") == "last":
            found = re.search(r"page=(\d+)", dig(link, "attributes", "href") or "")
            return int(found[1]) if found else None
    return None
