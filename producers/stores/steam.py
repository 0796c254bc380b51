"""Steam's review API."""

import json
from datetime import timedelta
from typing import Any

from models.records import SourceName
from producers.stores.client import StoreClient
from producers.stores.store import Record, Store, dig, unix_time


class Steam(Store):
    type = "steam"
    source = SourceName.STEAM
    summary = "Steam's API, for any game. It needs no key."
    home = "https://api.steampowered.com"
    page_size = 100
    quota = (30, timedelta(minutes=1))

    def fetch(self, client: StoreClient, token: str | None) -> tuple[list[Any], str | None]:
        query = {
            "appid": int(self.app),
            "cursor": token or "*",
            "num_per_page": self.page_size,
            "filter": 2,  # by last update, so that edits come to the top
            "purchase_type": 1,  # however the game was got
            "languages": ["all"],
            "filter_offtopic_activity": False,  # which would hide the largest spikes
        }
        url = f"{self.base_url}/IUserReviewsService/GetAppReviews/v1/"
        answer = client.json("GET", url, params={"input_json": json.dumps(query)})["response"]
        entries, cursor = answer.get("reviews", []), answer.get("cursor")
        return entries, cursor if entries and cursor != token else None

    def record(self, entry: Any) -> Record:
        return {
            "id": dig(entry, "recommendationid"),
            "text": dig(entry, "review"),
            "created_at": unix_time(dig(entry, "timestamp_created")),
            "updated_at": unix_time(dig(entry, "timestamp_updated")),
        }
