"""A notice as text for people. Whatever came from a review stays on its own line, and carries no markup."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from workers.alerting.notices import Notice, NoticeType, details

_BREAKS = re.compile("[\\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_FULL_WIDTH = {ord(char): ord(char) + 0xFEE0 for char in "<>@*_`~|[]{}\\"}
_LONGEST_QUOTE = 400
_LONGEST_VERSION = 60
_MARKS = {
    NoticeType.OPENED: "Page",
    NoticeType.REMINDER: "Reminder",
    NoticeType.UPDATED: "Update",
    NoticeType.ACKNOWLEDGED: "Acknowledged",
    NoticeType.RESOLVED: "Resolved",
    NoticeType.MISSED: "Missed",
    NoticeType.MONITORING_RAISED: "Monitoring",
    NoticeType.MONITORING_CLEARED: "Monitoring",
    NoticeType.DIGEST: "Digest",
    NoticeType.TEST: "Test",
}


@dataclass(frozen=True)
class Wording:
    title: str  # with no review text in it
    details: list[tuple[str, str]]
    quotes: list[str]
    runbooks: dict[str, str]
    url: str | None

    @property
    def links(self) -> dict[str, str]:
        """By their texts, gripewatch's own first."""
        own = {"Open in gripewatch": self.url} if self.url else {}
        return own | {f"Runbook for {feature}": url for feature, url in self.runbooks.items()}

    @property
    def detail_lines(self) -> list[str]:
        return [f"{label}: {text}" for label, text in self.details]

    @property
    def body(self) -> str:
        links = [f"{text}: {url}" for text, url in self.links.items()]
        # A service that cuts a long message must leave the link to the rest.
        first = int(self.url is not None)
        lines = [*links[:first], *self.detail_lines, *links[first:]]
        return "\n\n".join(filter(None, ["\n".join(lines), *self.quotes]))


def wording(notice: Notice, treat: Callable[[str], str] = str) -> Wording:
    """`treat` is applied to each text that came from a review."""

    def clean(text: str, limit: int = _LONGEST_VERSION) -> str:
        return treat(shorten(_one_line(text), limit))

    def quoted(quote: dict[str, Any]) -> str:
        about = [f"{quote['rating']}/5"] if quote.get("rating") else []
        about += [f"version {clean(quote['version'])}"] if quote.get("version") else []
        return f"“{clean(quote['text'], _LONGEST_QUOTE)}”" + (f" ({', '.join(about)})" if about else "")

    data = notice.data
    cleaned = {
        "versions": [each | {"version": clean(each["version"])} for each in data.get("versions", ())],
        "descriptions": [each | {"text": clean(each["text"], _LONGEST_QUOTE)} for each in data.get("descriptions", ())],
        "confined_to": {split: clean(value) for split, value in data.get("confined_to", {}).items()},
        "runbooks": {},  # each service has its own kind of link
    }
    return Wording(
        title=f"[{_MARKS[notice.type]}] {_one_line(data['summary'])}",
        details=[(label, _one_line(text)) for label, text in details(data | cleaned)],
        quotes=[quoted(quote) for quote in data.get("quotes", ())],
        runbooks=data.get("runbooks", {}),
        url=data.get("url"),
    )


def defuse(text: str) -> str:
    """For when we cannot know what will render the text: markup, mentions and links become their look-alikes."""
    return text.translate(_FULL_WIDTH).replace("://", "：//")


def shorten(text: str, limit: int, size: Callable[[str], int] = len) -> str:
    """`size` is the service's measure of one character."""
    if sum(map(size, text)) <= limit:
        return text
    room, end = limit - size("…"), 0
    while (room := room - size(text[end])) >= 0:
        end += 1
    return text[:end] + "…"


def utf8_size(text: str) -> int:
    return len(text.encode())


def _one_line(text: str) -> str:
    return _BREAKS.sub(" ", text).strip()
