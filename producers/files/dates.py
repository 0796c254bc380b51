"""A file's times. What one value cannot tell, such as whether the day comes first, its whole column does."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from typing import Any

from models.errors import FieldError
from producers.files.limits import UnreadableFileError
from producers.files.spellings import Readings, read_clock, read_day
from producers.records import shown

SURVEYED_AT_LEAST = 1000  # values

_LONGEST = 100
_MIDNIGHT = time()
_NUMBER = re.compile(r"\d{5}([.,]\d+)?|\d{9,19}(\.\d+)?")
_DAY_AND_CLOCK = re.compile(r"(.*?)(?:(?<=\d)T|\s)(\d\d?:\d\d.*?)(\s\d{4})?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_SPREADSHEET_DAYS = range(36_526, 73_051)  # the years 2000 to 2099
_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_ORDER_ADVICE = "say which with --day-first or --month-first"

# A value's place, its field and the value.
Dated = tuple[str, str, Any]


class DateReader:
    """Times come back with no zone unless the file gives one, and as a `date` when it gives no time of day."""

    def __init__(self, values: Callable[[], Iterator[Dated]], name_of: Callable[[str], str], day_first: bool | None):
        self._values = values
        self._name_of = name_of
        self._day_first = day_first

    def read(self, field: str, value: Any) -> date:
        moment = _understood(value)
        if type(moment) is tuple:
            (day_first, month_first), clock = moment
            day = day_first if day_first is month_first or self.day_first else month_first
            if day is None:
                order = "day" if self.day_first else "month"
                raise FieldError(field, f"{value!r} is no date when the {order} comes first, as in this file")
            moment = day if clock is None else datetime.combine(day, clock)
        if not isinstance(moment, date):
            raise FieldError(field, f"must be a time such as 2026-01-31T09:30:00Z, not {shown(value)}")
        if type(moment) is datetime and not moment.hour and moment.timetz() == _MIDNIGHT and self._holds_days_only:
            return moment.date()
        return moment

    def settle_order(self) -> None:
        """Raises now, before any row is used, if the first dates need an order and the file shows none."""
        for count, (_, _, value) in enumerate(self._values()):
            moment = _understood(value)
            if type(moment) is tuple and moment[0].day_first is not moment[0].month_first:
                _ = self.day_first
            if count >= SURVEYED_AT_LEAST:
                return

    @cached_property
    def day_first(self) -> bool:
        if self._day_first is not None:
            return self._day_first
        proofs: dict[bool, str] = {}
        doubt = None
        for count, (place, field, value) in enumerate(self._values()):
            if type(moment := _understood(value)) is tuple and moment[0].day_first != moment[0].month_first:
                example = f"{value!r} ({place})"
                if None in moment[0]:
                    proofs.setdefault(moment[0].month_first is None, example)
                doubt = doubt or (self._name_of(field), example)
            if proofs and count >= SURVEYED_AT_LEAST:
                break
        if doubt and not proofs:
            raise UnreadableFileError(
                f"the dates in column {doubt[0]!r}, such as {doubt[1]}, could be day-first or month-first;"
                f" {_ORDER_ADVICE}"
            )
        if doubt and len(proofs) > 1:
            raise UnreadableFileError(
                f"column {doubt[0]!r} has day-first dates such as {proofs[True]} and month-first dates such as"
                f" {proofs[False]}; correct them, or {_ORDER_ADVICE}"
            )
        return True in proofs

    @cached_property
    def _holds_days_only(self) -> bool:
        """Spreadsheets and pandas pad a column of dates with 00:00:00."""
        for _, field, value in self._values():
            moment = _understood(value) if field == "created_at" else None
            clock = moment[1] if type(moment) is tuple else moment.timetz() if type(moment) is datetime else None
            if clock not in (None, _MIDNIGHT):
                return False
        return True


def refuse_half_converted(values: Iterable[Any], column: str) -> None:
    """A spreadsheet that expects the other order makes a wrong date of 04/03, and leaves 13/03 as text."""
    swapped = left = None
    for value in values:
        moment = _understood(value)
        if isinstance(value, date) and value.day <= 12:
            swapped = swapped or (value if value.day != value.month else None)
        elif type(moment) is tuple and None in moment[0]:
            left = left or value
        elif moment:
            return  # such a spreadsheet leaves no other kind of date
    if swapped and left:
        raise UnreadableFileError(
            f"column {column!r} has text such as {left!r} beside dates such as {swapped:%d %B %Y}, none after the 12th,"
            " so the spreadsheet may have swapped their days and months; import the file that it was made from,"
            " or if those dates are right, make dates of the text too"
        )


def _understood(value: Any) -> date | tuple[Readings, time | None] | None:
    """A moment, or a day that may depend on the order with its time of day, or None."""
    if type(value) is not str:
        return value if isinstance(value, date) else _from_number(str(value)) if type(value) in (int, float) else None
    if len(value) > 10 and value[4] == "-" == value[7] and value[10] in "T ":
        try:
            return datetime.fromisoformat(value)
        except ValueError:
            pass
    if len(value) > _LONGEST:
        return None
    # Days and clock times repeat, so each half is nearly always a look-up.
    day, _, clock = value.partition(" ")
    if clock and (time_of_day := read_clock(clock)) and any(readings := read_day(day)):
        return readings, time_of_day
    return _from_any_spelling(" ".join(value.split()))


def _from_any_spelling(value: str) -> date | tuple[Readings, time | None] | None:
    if ":" not in value:
        return (readings, None) if any(readings := read_day(value)) else _from_number(value)
    if not (found := _DAY_AND_CLOCK.fullmatch(value)):
        return None
    readings = read_day(found[1].removesuffix(" at") + (found[3] or ""))
    return (readings, clock) if any(readings) and (clock := read_clock(found[2])) else None


def _from_number(digits: str) -> date | None:
    """20260131, a spreadsheet's count of days, or Unix time in seconds or a finer unit."""
    if not _NUMBER.fullmatch(digits):
        try:
            moment = datetime.fromisoformat(digits)
        except ValueError:
            return None
        return moment if "T" in digits else moment.date() if len(digits) == 8 else None
    number = float(digits.replace(",", "."))
    if int(number) in _SPREADSHEET_DAYS:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    for per_second in (1, 10**3, 10**6, 10**9):
        if 1e9 <= number / per_second < 4e9:  # the years 2001 to 2096
            return _UNIX_EPOCH + timedelta(seconds=number / per_second)
    return None
