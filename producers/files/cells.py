"""From a row's cells, as exports spell them, to the fields that `review_from` takes."""

import re
import unicodedata
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from producers.files.dates import DateReader

DATE_FIELDS = ("created_at", "updated_at")

# How R, pandas, databases and spreadsheets write "no value". A review's text is never taken for one.
_MISSING = frozenset(["", "-", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "None", "NULL", "null", "\\N"])
_NESTED = (list, dict)
_LONGEST_STARS = 200
_STARS = re.compile(
    r"(?:rated )?([1-5])(?:[.,]0+)? ?(?:stars?|★|⭐\ufe0f?)? ?(?:(?:/|out of|of) ?(?:5(?:\.0)?|five)(?: stars)?)?"
)
_DRAWN_STARS = re.compile(r"([★⭐]{1,5})☆{0,4}")
_ID_IN_LINK = re.compile(r"[?&#]reviewid=([^&#\s]+)", re.IGNORECASE)


def clean_cells(fields: dict[str, Any], dates: DateReader) -> None:
    if type(value := fields.get("rating")) is str and len(value) <= _LONGEST_STARS:
        fields["rating"] = _stars(value)
    if type(value := fields.get("id")) is str and value in _MISSING:
        fields["id"] = None
    if type(value := fields.get("version")) is str and value in _MISSING:
        fields["version"] = None
    if type(value := fields.get("link")) is str and not fields.get("id") and (found := _ID_IN_LINK.search(value)):
        fields["id"] = unquote(found[1])
    if type(value := fields.get("date_only")) is str:
        fields["date_only"] = value.lower() == "true"
    for field in DATE_FIELDS:
        if field in fields:
            value = time_in(fields, field)
            fields[field] = None if value is None else dates.read(field, value)


def time_in(fields: dict[str, Any], field: str) -> Any:
    """None if it is missing. Some tools give the day and the time of day a column each."""
    value = fields.get(field)
    if value is None or (type(value) is str and (value := value.strip()) in _MISSING):
        return None
    if (
        "time_of_day" in fields
        and field == "created_at"
        and {type(value), type(fields["time_of_day"])}.isdisjoint(_NESTED)
    ):
        day, clock = str(value).removesuffix(" 00:00:00"), str(fields["time_of_day"])
        if ":" in clock and ":" not in day:
            return f"{day} {clock}" if ":" in clock.strip()[:3] else fields["time_of_day"]
    return value


@lru_cache(maxsize=256)
def _stars(spelled: str) -> int | str | None:
    """What is not understood goes on to `review_from`, which says why."""
    if spelled.strip() in _MISSING:
        return None
    folded = " ".join(unicodedata.normalize("NFKC", spelled).casefold().split())
    if found := _STARS.fullmatch(folded):
        return int(found[1])
    if found := _DRAWN_STARS.fullmatch(folded.replace("\ufe0f", "")):
        return len(found[1])
    return spelled
