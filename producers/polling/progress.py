"""Moves a cursor past a page that the store gave. It needs no database or network."""

import zlib
from collections.abc import Collection, Sequence
from datetime import UTC, datetime, timedelta

from models.periods import holds, merged
from models.records import Review
from producers.polling.cursor import Cursor, Depth, PollState, Trouble, Walk
from producers.polling.doubts import WITNESSES, doubt_about_newest
from producers.polling.plan import REREADS, end_walk, is_newest_page
from producers.stores.errors import DoubtfulError
from producers.stores.store import Page, Store

_DELAYS_KEPT = 200
_LONGEST_DELAY = timedelta(days=3)  # one old review that resurfaces must not keep incidents open for weeks
_MOST_PAGES_AT_ONE_TIME = 50
_WINDOW_MARGIN = timedelta(hours=1)  # the edge of a store's window is not exact


def written_at(review: Review) -> datetime:
    return max(filter(None, (review.created_at, review.updated_at))).astimezone(UTC)


def past_times(page: Page, now: datetime) -> list[datetime]:
    """Newest first. A time in the future moves no cursor."""
    return sorted((time for time in map(written_at, page.reviews) if time <= now), reverse=True)


def measure_delays(cursor: Cursor, page: Page, known_ids: Collection[str | None]) -> None:
    """A review's delay is how old it was when the store last answered without it, so downtime adds nothing."""
    if cursor.last_success is None or not cursor.read:
        return
    for time in (written_at(review) for review in page.reviews if review.id not in known_ids):
        delay = cursor.last_success - time
        if delay < timedelta() or (holds(cursor.read, time) and delay < _LONGEST_DELAY):
            cursor.delays.append(max(0, int(delay.total_seconds())))
    del cursor.delays[:-_DELAYS_KEPT]


def advance(cursor: Cursor, depth: Depth, walk: Walk, store: Store, page: Page, now: datetime) -> None:
    """Raises `DoubtfulError`, and moves nothing, if the page cannot be believed."""
    times = past_times(page, now)
    newest = is_newest_page(depth, walk)
    # A page of nothing but future times is not an empty one.
    if walk.token is None and (times or not page.reviews) and (doubt := doubt_about_newest(store, cursor, times, now)):
        raise DoubtfulError(doubt)
    # A full last page hints at a cap or a fault. So does an empty one, where it would vouch for a whole window.
    cut_short = page.full or bool(store.window and walk.token and not page.reviews)
    _descend(walk, page, times)
    walk.read_at = now
    if page.refusals:
        cause = f"{len(page.refusals)} of a page's reviews could not be read ({page.refusals[0]})"
        cursor.last_error = Trouble(state=PollState.DOUBTFUL, cause=cause, at=now)
    if newest:
        _note_success(cursor, walk, store, times)
        if store.unreliable and not page.reviews:
            cursor.blank_reads += 1
            return
        cursor.blank_reads = 0
        depth = _make_room(cursor, walk)

    bottom = walk.reached or walk.started_at
    if page.next_token is None:
        bottom = (walk.oldest or bottom) if cut_short else _bottom_of_list(cursor, walk, store, now)
        cursor.backfilled |= walk.floor is None and not cut_short
    gaps_before = cursor.gaps()
    cursor.read = merged([*cursor.read, (min(bottom, walk.started_at), walk.started_at)])
    cursor.oldest = min(filter(None, (cursor.oldest, walk.oldest)), default=None)

    if page.next_token and (walk.floor is None or bottom > walk.floor):
        cursor.walks[depth] = walk
        return
    end_walk(cursor, depth, walk, now)
    gaps = [gap for gap in cursor.gaps() if gap[1] == bottom and gap not in gaps_before]
    if gaps and depth is Depth.NEWEST and page.next_token is None:
        cause = f"the store shows nothing from {gaps[0][0]:%Y-%m-%d %H:%M} to {bottom:%Y-%m-%d %H:%M %Z}"
        cursor.trouble = cursor.last_error = Trouble(state=PollState.DOUBTFUL, cause=cause, at=now)


def _descend(walk: Walk, page: Page, times: Sequence[datetime]) -> None:
    # The middle review marks the place, so that a few out of order neither end a walk nor look like a loop.
    middle = times[len(times) // 2] if times else walk.reached
    checksum = zlib.crc32(repr(sorted(str(review.id) for review in page.reviews)).encode())
    if middle and (walk.reached is None or middle < walk.reached):
        walk.reached, walk.pages_here = middle, []
    elif middle != walk.reached or checksum in walk.pages_here or len(walk.pages_here) > _MOST_PAGES_AT_ONE_TIME:
        raise DoubtfulError("a later page repeats earlier reviews")
    walk.pages_here.append(checksum)
    walk.oldest = min(filter(None, (walk.oldest, *times[-1:])), default=None)
    walk.token, walk.trouble, walk.retry_at = page.next_token, None, None


def _note_success(cursor: Cursor, walk: Walk, store: Store, times: Sequence[datetime]) -> None:
    cursor.last_success, cursor.trouble, cursor.hold = walk.started_at, None, store.hold
    cursor.latest = list(times[:WITNESSES]) or cursor.latest
    cursor.due[Depth.NEWEST] = walk.started_at + timedelta(minutes=store.config.every_minutes)


def _make_room(cursor: Cursor, walk: Walk) -> Depth:
    """The depth under which a walk that has read the newest page goes on."""
    if unfinished := cursor.walks.pop(Depth.NEWEST, None):
        cursor.walks.setdefault(Depth.OVERLAP, unfinished)  # if that is taken, the next such walk fills the gap
    if walk.floor is not None:
        return Depth.NEWEST
    cursor.due[Depth.OVERLAP] = walk.started_at + REREADS[Depth.OVERLAP][0]
    return Depth.HISTORY


def _bottom_of_list(cursor: Cursor, walk: Walk, store: Store, now: datetime) -> datetime:
    """How far back a list that has ended vouches for."""
    oldest = walk.oldest or walk.started_at
    if store.window:
        return now - store.window + _WINDOW_MARGIN
    older_ones_exist = len(cursor.latest) >= WITNESSES and cursor.oldest is not None and cursor.oldest < oldest
    return oldest if older_ones_exist or walk.floor is None else min(oldest, max(walk.floor, cursor.read[0][0]))
