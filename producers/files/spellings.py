"""A day and a time of day, in the ways that exports spell them."""

import re
import unicodedata
from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import NamedTuple

_LANGUAGES = "en es pt fr de it nl sv da nb fi pl cs ro hu el ru uk tr id ms ar hi"
_ZONE_HOURS = {"Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "JST": 9, "KST": 9}
_ZONE_HOURS |= {"EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}

_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)\.?")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?) ?[.日일]?")
_WORD = re.compile(r"[^\s\d.,/-]+")
_CLOCK = re.compile(
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r"\s*(?:(?P<half>[AP])\.?M\.?)?\s*(?P<zone>[A-Z]{1,4})?"
    r"\s*(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?(?:\s*UTC|\s*\(.*\))?"
)


class Readings(NamedTuple):
    """The day that a spelling means in each order, or None. They differ only for one such as 01/02/2026."""

    day_first: date | None
    month_first: date | None


@lru_cache(maxsize=1 << 15)
def read_day(spelled: str) -> Readings:
    spelled = spelled.strip(" ,")
    if found := _YEAR_LAST.fullmatch(spelled):
        first, _, second, year = found.groups()
        return Readings(_day(year, second, first), _day(year, first, second))
    day = _day(*found.groups()) if (found := _YEAR_FIRST.fullmatch(spelled)) else _day_with_month_name(spelled)
    return Readings(day, day)


@lru_cache(maxsize=1 << 17)
def read_clock(spelled: str) -> time | None:
    if not (found := _CLOCK.fullmatch(spelled.strip().upper())):
        return None
    hour = int(found["hour"])
    if found["half"] and hour <= 12:
        hour = hour % 12 + 12 * (found["half"] == "P")
    microsecond = int((found["fraction"] or "")[:6].ljust(6, "0"))
    try:
        return time(hour, int(found["minute"]), int(found["second"] or 0), microsecond, _zone(found))
    except KeyError, ValueError:
        return None


def _zone(clock: re.Match[str]) -> tzinfo | None:
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        return timezone(offset if clock["sign"] == "+" else -offset)
    return timezone(timedelta(hours=_ZONE_HOURS[clock["zone"]])) if clock["zone"] else None


def _day(year: str, month: str | int, day: str) -> date | None:
    try:
        if len(year) == 4:
            return date(int(year), int(month), int(day))
        # A short year in the future is more likely the day of a date such as 24/01/31.
        short = len(year) == 2 and 2000 + int(year) <= datetime.now(UTC).year + 1
        return date(2000 + int(year), int(month), int(day)) if short else None
    except ValueError:
        return None


def _day_with_month_name(spelled: str) -> date | None:
    numbers = re.findall(r"\d+", spelled)
    if len(numbers) != 2 or not (words := _WORD.findall(_folded(spelled))):
        return None
    day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    # The last one, since a weekday comes first and "mar." is also Tuesday.
    months = [_month_names()[word] for word in words if word in _month_names()]
    return _day(year, months[-1], day) if months and len(day) <= 2 else None


@cache
def _month_names() -> dict[str, int]:
    from babel.dates import get_month_names

    meanings: defaultdict[str, set[int]] = defaultdict(set, sept={9})
    for language in _LANGUAGES.split():
        for names in (get_month_names("wide", locale=language), get_month_names("abbreviated", locale=language)):
            for month, name in names.items():
                meanings[_folded(name).rstrip(".")].add(month)
    return {name: months.pop() for name, months in meanings.items() if len(months) == 1}


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
