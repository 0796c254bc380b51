"""The undocumented call behind Google Play's public pages."""

import json
from datetime import timedelta
from typing import Any

from models.records import SourceName
from producers.stores.client import StoreClient, parsed
from producers.stores.errors import DoubtfulError, ThrottledError
from producers.stores.store import Record, Store, dig, unix_time

_CALL = "oCPfdb"
_NEWEST_FIRST = 2


class GooglePlayPages(Store):
    type = "google-play-pages"
    source = SourceName.GOOGLE_PLAY
    summary = "Google Play's public pages, for any app. Undocumented, disallowed by Google's robots.txt, a day late."
    home = "https://play.google.com"
    split_by = "languages"  # the country does not select reviews
    page_size = 150
    quota = (20, timedelta(minutes=1))
    hold = timedelta(hours=36)
    unreliable = True

    def fetch(self, client: StoreClient, token: str | None) -> tuple[list[Any], str | None]:
        paging = [self.page_size, None, token] if token else [self.page_size]
        argument = [None, [2, _NEWEST_FIRST, paging, None, [None] * 9], [self.app, 7]]
        body = client.body(
            "POST",
            f"{self.base_url}/_/PlayStoreUi/data/batchexecute",
            params={"hl": self.part, "gl": "us"},
            data={"f.req": json.dumps([[[_CALL, json.dumps(argument), None, "generic"]]])},
            throttling=[503],
        )
        (row,) = (row for row in parsed(body.removeprefix(b")]}'")) if row[0] == "wrb.fr")
        if row[2] is not None:
            payload = parsed(row[2].encode(errors="surrogatepass"))
            return dig(payload, 0) or [], dig(payload, 1, 1)
        # Only a body without reviews is searched, since a review may quote these words.
        if b"PlayGatewayError" in body:
            raise ThrottledError("Google Play is throttling requests (PlayGatewayError)")
        if token or b"PlayDataError" in body:
            raise DoubtfulError("the answer is an error inside an HTTP 200")
        return [], None

    def record(self, entry: Any) -> Record:
        return {
            "id": dig(entry, 0),
            "text": dig(entry, 4),
            "created_at": unix_time(dig(entry, 5, 0)),
            "rating": dig(entry, 2),
            "version": dig(entry, 10),
            "language": self.part,
        }
