"""The App Store Connect API."""

from datetime import timedelta
from typing import Any

import httpx

from models.records import SourceName
from producers.stores.client import StoreClient
from producers.stores.errors import DoubtfulError
from producers.stores.signing import signed_token
from producers.stores.store import Record, Store, dig

_HINTS = {
    401: "Apple refused the key; check `key_id`, `issuer_id` and this machine's clock",
    403: "the key's role may not read reviews; use Customer Support",
    404: "the key's team has no app with this id",
}


class AppStoreConnect(Store):
    type = "app-store-connect"
    source = SourceName.APP_STORE
    summary = "Apple's API for your own app. It needs an API key, and shows every storefront's whole history."
    home = "https://api.appstoreconnect.apple.com"
    needs = ("key", "key_id")
    takes = ("issuer_id",)
    page_size = 200
    quota = (40, timedelta(minutes=1))  # 2,400 of the key's 3,500 or so an hour

    @property
    def quota_name(self) -> str:
        return f"{super().quota_name} {self.config.key_id}"

    def fetch(self, client: StoreClient, token: str | None) -> tuple[list[Any], str | None]:
        query = {
            "sort": "-createdDate",
            "limit": self.page_size,
            "fields[customerReviews]": "rating,title,body,createdDate,territory",  # all but the reviewer's name
        }
        url = token or str(httpx.URL(f"{self.base_url}/v1/apps/{self.app}/customerReviews", params=query))
        if not url.startswith(f"{self.base_url}/"):
            raise DoubtfulError("the link to the next page leads to another host, and was not followed")
        answer = client.json("GET", url, headers={"Authorization": f"Bearer {self._token()}"}, hints=_HINTS)
        return answer["data"], dig(answer, "links", "next")

    def record(self, entry: Any) -> Record:
        attributes = dig(entry, "attributes")
        return {
            "id": dig(entry, "id"),
            "title": dig(attributes, "title"),
            "text": dig(attributes, "body"),
            "created_at": dig(attributes, "createdDate"),
            "rating": dig(attributes, "rating"),
            "country": dig(attributes, "territory"),
        }

    def _token(self) -> str:
        assert self.config.key
        owner = {"iss": self.config.issuer_id} if self.config.issuer_id else {"sub": "user"}
        claims = owner | {"aud": "appstoreconnect-v1"}
        return signed_token(claims, self.config.key.reveal(), "ES256", self.config.key_id, "Apple's .p8 private key")
