"""Each store's id for an app, given alone or inside the URL of the app's page."""

import re
from dataclasses import dataclass

from models.records import SourceName


@dataclass(frozen=True)
class _Spelling:
    id: str
    url: str  # a pattern in which ID stands for the id
    example: str


_SPELLINGS = {
    SourceName.GOOGLE_PLAY: _Spelling(
        r"[A-Za-z]\w*(?:\.[A-Za-z]\w*)+",
        r"(?:play\.google\.com/store/apps/details(?:/[^?]*)?|market://details)\?(?:.*&)?id=ID(?:[&#].*)?",
        "com.example.wallet or https://play.google.com/store/apps/details?id=com.example.wallet",
    ),
    SourceName.APP_STORE: _Spelling(
        r"\d{1,15}",
        r"(?:(?:(?:apps|itunes)\.apple\.com/(?:[^?]*/)?)?id|appstoreconnect\.apple\.com/apps/)ID(?:[/?#].*)?",
        "1000000001 or https://apps.apple.com/us/app/wallet/id1000000001",
    ),
    SourceName.STEAM: _Spelling(
        r"\d{1,10}",
        r"(?:store\.steampowered|steamcommunity)\.com/app/ID(?:[/?#].*)?",
        "1000001 or https://store.steampowered.com/app/1000001",
    ),
}


def app_in_url(text: str) -> tuple[SourceName, str] | None:
    for source, spelling in _SPELLINGS.items():
        pattern = "(?:https?://)?" + spelling.url.replace("ID", f"({spelling.id})")
        if found := re.fullmatch(pattern, text.strip(), re.ASCII):
            return source, found[1]
    return None


def app_id_in(text: str, source: SourceName) -> str:
    spelling = _SPELLINGS[source]
    if found := app_in_url(text):
        if found[0] is not source:
            raise ValueError(f"is an app on {found[0]}, but this type reads {source}")
        return found[1]
    if not re.fullmatch(spelling.id, text, re.ASCII):
        raise ValueError(f"must be the app's id or the URL of its page, such as {spelling.example}")
    return text
