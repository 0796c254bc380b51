"""A sighting is a review as one route showed it. These rules say when two sightings are one review."""

import re
import zlib
from dataclasses import dataclass
from datetime import datetime, timedelta

from models.records import Review

# No two zones' clocks, or a date and a time on it, lie further apart.
WIDEST_SHIFT = timedelta(hours=38)
_WIDEST_ZONE_SECONDS = 14 * 3600
_ZONE_STEP_SECONDS = 15 * 60
_DISTINCTIVE_LENGTH = 30

# UUIDs and other long hexadecimal ids, Google's older ids, and Apple's and Steam's long numbers.
_STORE_ISSUED = re.compile(r"[0-9a-fA-F-]{24,}|[a-z]{2}:[\w-]{20,}|[1-9]\d{7,}")


@dataclass(frozen=True, slots=True)
class Origin:
    app_id: int
    source_id: int
    route_id: int
    is_file: bool


@dataclass(slots=True, eq=False)
class Sighting:
    """Its fields are the columns of `models.tables.reviews`, where they are explained."""

    app_id: int
    source_id: int
    route_id: int
    external_id: str | None
    lasting_id: bool
    fingerprint: int
    created_at: datetime
    written_at: datetime
    counted_at: datetime
    arrived_at: datetime
    date_only: bool
    zone_assumed: bool
    rating: int | None
    version: str | None
    language: str | None
    country: str | None
    text: str


def sighting_of(review: Review, origin: Origin, now: datetime) -> Sighting:
    created = review.created_at
    assert created is not None, "intake takes only timed reviews"
    written = max(created, review.updated_at) if review.updated_at else created
    return Sighting(
        origin.app_id,
        origin.source_id,
        origin.route_id,
        review.id,
        review.id is not None and (not origin.is_file or _STORE_ISSUED.fullmatch(review.id) is not None),
        _fingerprint(review.text),
        created,
        written,
        min(written, now),
        now,
        review.date_only,
        review.zone_assumed,
        review.rating,
        review.version,
        review.language,
        review.country,
        review.text,
    )


def same_by_id(new: Sighting, old: Sighting) -> bool:
    """Given equal ids. A file may number its own rows, so its ids need more to go on."""
    assert new.external_id is not None
    if new.lasting_id and old.lasting_id:
        return new.source_id == old.source_id or _STORE_ISSUED.fullmatch(new.external_id) is not None
    if new.source_id != old.source_id or new.created_at != old.created_at:
        return False
    may_be_row_number = new.external_id.isdecimal() or new.date_only
    is_marked_as_edit = new.written_at != old.written_at
    return not may_be_row_number or is_marked_as_edit or new.lasting_id or same_content(new, old)


def same_content(new: Sighting, old: Sighting) -> bool:
    if new.route_id == old.route_id:
        return new.text == old.text and new.rating == old.rating
    if new.rating != old.rating and None not in (new.rating, old.rating):
        return False
    # Some routes leave the title out, or fold white space.
    new_forms, old_forms = forms_of(new.text), forms_of(old.text)
    return new_forms[0] in old_forms or old_forms[0] in new_forms


def same_moment(new: Sighting, old: Sighting) -> bool:
    """Whether two routes may be telling one time, at different precisions or in different zones."""
    distinctive = len(new.text) >= _DISTINCTIVE_LENGTH
    if new.date_only or old.date_only:
        day, other = (new, old) if new.date_only else (old, new)
        slack = _WIDEST_ZONE_SECONDS if distinctive else 0
        return -slack <= (other.written_at - day.written_at).total_seconds() < 86400 + slack
    has_seconds = new.written_at.second != 0 and old.written_at.second != 0
    step = 1 if has_seconds else 60
    apart = abs(new.written_at.timestamp() // step - old.written_at.timestamp() // step) * step
    if apart == 0:
        return True
    # Two people do write "Good" a round number of minutes apart, but hardly to the second.
    may_be_shifted = (new.zone_assumed or old.zone_assumed) and (distinctive or has_seconds)
    return may_be_shifted and apart <= _WIDEST_ZONE_SECONDS and apart % _ZONE_STEP_SECONDS == 0


def forms_of(text: str) -> list[str]:
    """With no white space: whole, and without its title."""
    body = text.partition("\n")[2]
    return ["".join(form.split()) for form in (text, body or text)]


def _fingerprint(text: str) -> int:
    """A key for finding candidates, from the text's end, which is there with or without a title. It is stored."""
    ending = "".join(text[-60:].rpartition("\n")[2].split())[-24:]
    return zlib.crc32(ending.encode()) >> 1
