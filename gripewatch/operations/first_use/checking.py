"""Tries a config's sources and secrets. It needs no servers and stores nothing."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from functools import partial

import httpx
from pydantic import BaseModel

from models.channel_config import AppriseChannel
from models.config import Config, Subscription
from models.records import Severity
from models.schema import check_url
from models.secrets import Secret, SecretError
from producers.http import http_client
from producers.polling.cursor import Cursor
from producers.polling.doubts import doubt_about_newest
from producers.polling.progress import past_times
from producers.stores.client import StoreClient
from producers.stores.errors import DoubtfulError, StoreError, ThrottledError
from producers.stores.registry import stores_of
from producers.stores.store import Store
from workers.alerting.channels.transport import DeliveryError
from workers.alerting.channels.webhook import signers

_REQUESTS_BEFORE_PACING = 10


class Verdict(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"


@dataclass(frozen=True)
class Check:
    verdict: Verdict
    subject: str
    message: str
    remedy: str | None = None


def run_checks(config: Config) -> Iterator[Check]:
    with http_client() as http:
        trial = _Trial(http)
        for app in config.apps:
            yield Check(Verdict.OK, app.name, f"{len(app.features)} feature{'s' * (len(app.features) > 1)}")
            for store in (store for source in app.sources for store in stores_of(source)):
                verdict, message = trial.read_newest(store)
                yield Check(verdict, f"{app.name}: {store.name}", message)
            if not app.sources:
                yield Check(Verdict.OK, app.name, "no store is polled; its reviews must be pushed or imported")
            yield from who_is_told(app.name, app.channels)
    if not config.apps:
        yield Check(Verdict.WARNING, "apps", "there are none, so nobody would be paged")
    for channel in config.channels:
        yield from secret_faults(f"channel {channel.name}", channel)
    if config.heartbeat:
        yield from secret_faults("heartbeat", config.heartbeat)


def secret_faults(subject: str, settings: BaseModel, outcome: str = "it would tell nobody") -> Iterator[Check]:
    for field, value in settings:
        for secret in (each for each in (value if isinstance(value, list) else [value]) if isinstance(each, Secret)):
            try:
                revealed = secret.reveal()
                if field in ("url", "urls") and not isinstance(settings, AppriseChannel):
                    check_url(revealed)
                if field == "secret":
                    signers(secret)
            except (SecretError, DeliveryError) as error:
                yield Check(Verdict.FAILED, subject, f"{error}, so {outcome}")
            except ValueError as error:
                yield Check(Verdict.FAILED, subject, f"its `{field}` {error}")


class _Trial:
    def __init__(self, http: httpx.Client) -> None:
        self._http = http
        self._requests: Counter[str] = Counter()
        self._throttled: set[str] = set()

    def read_newest(self, store: Store) -> tuple[Verdict, str]:
        if store.quota_name in self._throttled:
            return Verdict.FAILED, "not tried, since the store is throttling requests"
        try:
            page = store.page(StoreClient(self._http, partial(self._pace, store)), None)
        except (StoreError, SecretError) as error:
            if isinstance(error, ThrottledError):
                self._throttled.add(store.quota_name)
            return Verdict.FAILED, f"doubtful: {error}" if isinstance(error, DoubtfulError) else str(error)
        now = datetime.now(UTC)
        times = past_times(page, now)
        if doubt := doubt_about_newest(store, Cursor(), times, now):
            return Verdict.WARNING, doubt
        if times:
            return Verdict.OK, f"the newest review is from {times[0].isoformat(timespec='minutes')}"
        if store.unreliable:
            return Verdict.WARNING, "no reviews: there are none, the app's id is wrong, or the store withholds them"
        return Verdict.OK, "no reviews" + (f" in the last {store.window.days} days" if store.window else "")

    def _pace(self, store: Store) -> None:
        self._requests[store.quota_name] += 1
        if self._requests[store.quota_name] > _REQUESTS_BEFORE_PACING:
            limit, period = store.quota
            time.sleep(period.total_seconds() / limit)


def who_is_told(app: str, channels: Sequence[Subscription]) -> Iterator[Check]:
    if not (paged := [each.channel for each in channels if Severity.PAGE in each.severities]):
        yield Check(Verdict.WARNING, app, "nobody would be paged: none of its `channels` takes pages")
        return
    yield Check(Verdict.OK, app, f"pages go to {', '.join(paged)}")
    if not any(Severity.WARNING in each.severities for each in channels):
        yield Check(Verdict.WARNING, app, "nobody would hear of a stale source: no channel takes warnings")
