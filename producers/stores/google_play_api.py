"""The Google Play Developer API."""

import json
import re
from datetime import timedelta
from typing import Any

from models.records import SourceName
from producers.stores.client import RefusedError, StoreClient
from producers.stores.errors import StoreError, ThrottledError
from producers.stores.signing import signed_token
from producers.stores.store import Record, Store, dig, unix_time

_TOKEN_URL = "https://oauth2.googleapis.com/token"
_SCOPE = "https://www.googleapis.com/auth/androidpublisher"
_KEY = "a service account's JSON key"
_BAD_KEY = "Google refused the key; check that it has not been deleted, and this machine's clock"
_HINTS = {
    401: 'give the service account "Reply to reviews" for this app in Play Console',
    403: 'enable the Google Play Android Developer API, and give the service account "Reply to reviews"',
    404: "Google Play has no app with this package name",
}


class GooglePlayApi(Store):
    type = "google-play-api"
    source = SourceName.GOOGLE_PLAY
    summary = "Google's API for your own app. It needs a service account's key, and shows the last 7 days."
    home = "https://androidpublisher.googleapis.com"
    needs = ("key",)
    page_size = 100
    quota = (180, timedelta(hours=1))  # of Google's 200
    window = timedelta(days=7)

    _access_token: str | None = None

    @property
    def quota_name(self) -> str:
        return f"{super().quota_name} {self.app}"

    def fetch(self, client: StoreClient, token: str | None) -> tuple[list[Any], str | None]:
        self._access_token = self._access_token or self._sign_in(client)
        try:
            answer = client.json(
                "GET",
                f"{self.base_url}/androidpublisher/v3/applications/{self.app}/reviews",
                params={"maxResults": self.page_size} | ({"token": token} if token else {}),
                headers={"Authorization": f"Bearer {self._access_token}"},
                hints=_HINTS,
            )
        except RefusedError as error:
            if error.status == 403 and re.search(rb"(?i)quota ?exceeded|rate_?limit|RESOURCE_EXHAUSTED", error.body):
                raise ThrottledError("the app's quota at Google is used up (HTTP 403)", error.wait) from None
            raise
        return answer.get("reviews", []), dig(answer, "tokenPagination", "nextPageToken")

    def record(self, entry: Any) -> Record:
        comments = (dig(comment, "userComment") for comment in dig(entry, "comments") or ())
        comment = next(filter(None, comments), None)
        text = dig(comment, "text")
        return {
            "id": dig(entry, "reviewId"),
            "text": text.replace("\t", "\n", 1) if isinstance(text, str) else text,  # a tab ends the title
            "created_at": unix_time(dig(comment, "lastModified", "seconds")),
            "rating": dig(comment, "starRating"),
            "version": dig(comment, "appVersionName"),
            "language": dig(comment, "reviewerLanguage"),
        }

    def _sign_in(self, client: StoreClient) -> str:
        assert self.config.key
        try:
            account = json.loads(self.config.key.reveal())
            email, key = account["client_email"], account["private_key"] + ""
        except ValueError, LookupError, TypeError:
            raise StoreError(f"`key` is not {_KEY}") from None
        # The key file names a token URL too, but only the config may choose where credentials go.
        url = f"{self.config.base_url}/token" if self.config.base_url else _TOKEN_URL
        claims = {"iss": email, "scope": _SCOPE, "aud": url}
        form = {
            "grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer",
            "assertion": signed_token(claims, key, "RS256", account.get("private_key_id"), _KEY),
        }
        answer = client.json("POST", url, data=form, hints={400: _BAD_KEY, 401: _BAD_KEY}, counted=False)
        return str(answer["access_token"])
