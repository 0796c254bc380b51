"""What a store's module provides: a few facts, and one page of reviews at a time, newest first."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, ClassVar, Literal

from models.errors import FieldError
from models.records import Review, SourceName
from models.source_config import SourceConfig
from producers.records import review_from
from producers.stores.client import StoreClient
from producers.stores.errors import DoubtfulError

Record = dict[str, Any]


@dataclass(frozen=True)
class Page:
    reviews: list[Review]
    next_token: str | None
    refusals: list[str]  # why some entries could not be read
    full: bool


class Store(ABC):
    type: ClassVar[str]
    source: ClassVar[SourceName]
    summary: ClassVar[str]  # one line for someone who is choosing
    home: ClassVar[str]
    needs: ClassVar[tuple[str, ...]] = ()  # fields of `SourceConfig`
    takes: ClassVar[tuple[str, ...]] = ()
    split_by: ClassVar[Literal["storefronts", "languages"] | None] = None

    page_size: ClassVar[int]
    quota: ClassVar[tuple[int, timedelta]]  # so many requests in any such period
    window: ClassVar[timedelta | None] = None  # it shows nothing older
    hold: ClassVar[timedelta] = timedelta(hours=1)  # how late a review may appear, unless more is measured
    unreliable: ClassVar[bool] = False  # an empty or frozen list may be a fault

    def __init__(self, config: SourceConfig, part: str | None) -> None:
        self.config = config
        self.app = config.app
        self.part = part
        self.base_url = config.base_url or self.home

    @classmethod
    def own_fields(cls) -> tuple[str, ...]:
        return (*cls.needs, *cls.takes, *filter(None, [cls.split_by]))

    @property
    def name(self) -> str:
        return " ".join(filter(None, (self.type, self.app, self.part)))

    @property
    def quota_name(self) -> str:
        """Polls with the same name share a quota."""
        return f"{self.type} {self.base_url}"

    @abstractmethod
    def fetch(self, client: StoreClient, token: str | None) -> tuple[list[Any], str | None]:
        """One page's entries and the next page's token. No token asks for the newest page."""

    @abstractmethod
    def record(self, entry: Any) -> Record:
        """An entry as a review record. It leaves the reviewer's name out."""

    def page(self, client: StoreClient, token: str | None) -> Page:
        try:
            entries, next_token = self.fetch(client, token)
        except LookupError, TypeError, AttributeError, ValueError, RecursionError:
            raise DoubtfulError("the answer is not in the store's usual form") from None
        if not isinstance(entries, list) or not isinstance(next_token, str | None):
            raise DoubtfulError("the answer is not in the store's usual form")
        if next_token and not re.fullmatch(r"[ -~]{1,8000}", next_token):
            raise DoubtfulError("the token for the next page is garbled")
        reviews, refusals = [], []
        for entry in entries:
            try:
                reviews.append(review_from(self.record(entry), timed=True))
            except FieldError as error:
                refusals.append(str(error))
            except TypeError:
                refusals.append("it is not in the store's usual form")
        if len(refusals) > len(reviews):
            raise DoubtfulError(f"{len(refusals)} of {len(entries)} reviews cannot be read ({refusals[0]})")
        return Page(reviews, next_token or None, refusals, len(entries) >= self.page_size)


def dig(value: Any, *path: str | int) -> Any:
    """What lies at the path, or None. Stores leave out almost any field."""
    try:
        for step in path:
            value = None if isinstance(value, str) else value[step]
    except LookupError, TypeError:
        return None
    return value


def unix_time(seconds: Any) -> datetime | None:
    try:
        return datetime.fromtimestamp(int(seconds), UTC) if seconds else None
    except TypeError, ValueError, OverflowError, OSError:
        return None
