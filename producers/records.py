"""The rules for a review record, the same for a request, a file and a store."""

import reprlib
from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any

from models.errors import FieldError
from models.normal_form import normalized
from models.records import UNSTORABLE, Review

MAX_TEXT_LENGTH = 250_000
MAX_NAME_LENGTH = 500
EARLIEST_YEAR = 1971  # the Unix epoch is how exports spell "unknown"
LATEST_YEAR = 9000

_WIDEST_OFFSET = timedelta(hours=15)  # no place is further out, and Postgres refuses 16
_LONGEST_DATE = len("2026-01-31")


def review_from(fields: Mapping[str, Any], *, timed: bool, zone: tzinfo | None = None) -> Review:
    """Check and clean one record. `timed` demands `created_at`; `zone` is that of times with no offset."""
    review = Review(
        text=_text(fields),
        id=_name(fields, "id"),
        rating=_rating(fields.get("rating")),
        version=_name(fields, "version"),
        language=_name(fields, "language"),
        country=_name(fields, "country"),
    )
    if (created := fields.get("created_at")) not in (None, ""):
        review.created_at, date_only, review.zone_assumed = _time(created, "created_at", zone)
        review.date_only = date_only or fields.get("date_only") is True
    elif timed:
        raise FieldError("created_at", "is missing; a review needs a time to be counted")
    if (updated := fields.get("updated_at")) not in (None, ""):
        review.updated_at, _, _ = _time(updated, "updated_at", zone)
    return review


def record_of(review: Review) -> dict[str, Any]:
    """The JSON form, which `review_from` reads back."""
    created = review.created_at
    always = {
        "id": review.id,
        "created_at": created and created.isoformat(),
        "rating": review.rating,
        "text": review.text,
        "version": review.version,
    }
    when_known = {
        "updated_at": review.updated_at and review.updated_at.isoformat(),
        "language": review.language,
        "country": review.country,
        "date_only": review.date_only,
    }
    return always | {name: value for name, value in when_known.items() if value}


def storable(text: str) -> str:
    """Postgres refuses NUL and lone surrogates."""
    if text.isascii() and "\x00" not in text:
        return text
    return UNSTORABLE.sub(lambda found: "" if found[0] == "\x00" else "\ufffd", text)


def _text(fields: Mapping[str, Any]) -> str:
    if "text" not in fields:
        raise FieldError("text", "is missing")
    parts = []
    for field in ("title", "text"):
        value = fields.get(field)
        if value is None:
            continue
        if not isinstance(value, str):
            raise FieldError(field, f"must be a string, not {shown(value)}")
        if len(value) > MAX_TEXT_LENGTH:
            raise FieldError(field, f"is longer than the limit of {MAX_TEXT_LENGTH:,} characters")
        if part := storable(value).replace("\r\n", "\n").strip():
            # macOS writes an accent apart from its letter, which would make one review two.
            parts.append(normalized("NFC", part))
    return "\n".join(parts)


def _name(fields: Mapping[str, Any], field: str) -> str | None:
    value = fields.get(field)
    if value is None:
        return None
    if type(value) not in (str, int, float):
        raise FieldError(field, f"must be a string, not {shown(value)}")
    name = storable(str(value)).strip()
    if len(name) > MAX_NAME_LENGTH:
        raise FieldError(field, f"is longer than the limit of {MAX_NAME_LENGTH} characters")
    return name or None


def _rating(value: Any) -> int | None:
    if type(value) is int and 1 <= value <= 5:
        return value
    if value is None or value == "":
        return None
    try:
        if not isinstance(value, bool) and (stars := float(value)) in (1, 2, 3, 4, 5):
            return int(stars)
    except TypeError, ValueError, OverflowError:
        pass
    raise FieldError("rating", f"must be a whole number of stars from 1 to 5, not {shown(value)}")


def _time(value: Any, field: str, zone: tzinfo | None) -> tuple[datetime, bool, bool]:
    """The moment, whether it is a date alone, and whether its zone is assumed."""
    if isinstance(value, datetime):
        moment, date_only = value, False
    elif isinstance(value, date):
        moment, date_only = datetime.combine(value, time()), True
    else:
        try:
            moment, date_only = datetime.fromisoformat(value.strip()), len(value.strip()) <= _LONGEST_DATE
        except AttributeError, ValueError:
            raise FieldError(field, f"must be a time such as 2026-01-31T09:30:00Z, not {shown(value)}") from None
    if not EARLIEST_YEAR <= moment.year <= LATEST_YEAR:
        raise FieldError(field, f"is in the year {moment.year}, when no review was written")
    if not moment.tzinfo:
        # Several times faster than `replace`.
        return datetime.combine(moment, moment.time(), zone or UTC), date_only, zone is None
    if moment.tzinfo is not UTC and abs(moment.utcoffset() or timedelta()) > _WIDEST_OFFSET:
        raise FieldError(field, f"has the offset {moment:%z}, which no place has")
    return moment, date_only, False


def shown(value: Any) -> str:
    """`ascii` would follow a list down any number of levels."""
    return (reprlib.repr(value) if isinstance(value, list | dict) else ascii(value))[:60]
