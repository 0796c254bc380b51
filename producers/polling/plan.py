"""Which page a poll reads next, and when it tries again after trouble. It needs no database or network."""

import random
from datetime import datetime, timedelta

from producers.polling.cursor import Cursor, Depth, PollState, Trouble, Walk
from producers.stores.errors import DoubtfulError, StoreError, ThrottledError

_NEWEST_OVERLAP = timedelta(hours=1)
# How often each deeper walk starts, and how far back it goes.
REREADS = {
    Depth.OVERLAP: (timedelta(hours=1), timedelta(days=3)),
    Depth.HISTORY: (timedelta(days=1), timedelta(days=30)),
}
_BACKOFF = (timedelta(seconds=30), timedelta(minutes=15))  # the first wait and the longest
_THROTTLED_BACKOFF = (timedelta(minutes=2), timedelta(hours=1))
_TRIES_AT_A_PAGE = 4


def next_walk(cursor: Cursor, now: datetime) -> tuple[Depth, Walk] | None:
    """The most urgent walk that may read a page now. A new one joins the cursor with its first outcome."""
    for depth, due_at in _due_times(cursor, now):
        if due_at <= now:
            if depth is None:
                return Depth.NEWEST, Walk(started_at=now, floor=_newest_floor(cursor))
            return depth, cursor.walks.get(depth) or Walk(started_at=now, floor=_deeper_floor(cursor, depth, now))
    return None


def next_due(cursor: Cursor, now: datetime) -> datetime:
    return min(due_at for _, due_at in _due_times(cursor, now))


def is_newest_page(depth: Depth, walk: Walk) -> bool:
    return depth is Depth.NEWEST and walk.token is None


def postpone(cursor: Cursor, depth: Depth, walk: Walk, until: datetime) -> None:
    if is_newest_page(depth, walk):
        cursor.due[depth] = until
    else:
        walk.retry_at = until
        cursor.walks[depth] = walk


def note_trouble(cursor: Cursor, depth: Depth, walk: Walk, error: StoreError, now: datetime) -> datetime:
    """Returns when the page may be asked for again."""
    newest, throttled = is_newest_page(depth, walk), isinstance(error, ThrottledError)
    before = cursor.trouble if newest else walk.trouble
    state = PollState.DOUBTFUL if isinstance(error, DoubtfulError) else PollState.FAILED
    trouble = cursor.last_error = Trouble(
        state=state, cause=str(error), at=now, count=before.count + 1 if before else 1
    )
    first, longest = _THROTTLED_BACKOFF if throttled else _BACKOFF
    backoff = min(first * 2 ** min(trouble.count - 1, 10), longest) * random.uniform(0.8, 1)
    retry_at: datetime = now + max(backoff, error.wait or timedelta())
    postpone(cursor, depth, walk, retry_at)
    if newest:
        cursor.trouble = trouble
        return retry_at
    walk.trouble = trouble
    if trouble.count >= _TRIES_AT_A_PAGE and not throttled:
        # The token may have expired, so start from the top, once. After that, what is unread stays a gap.
        if depth is Depth.NEWEST or walk.restarted:
            end_walk(cursor, depth, walk, now)
        else:
            cursor.walks[depth] = Walk(started_at=now, floor=walk.floor, restarted=True, retry_at=retry_at)
    return retry_at


def end_walk(cursor: Cursor, depth: Depth, walk: Walk, now: datetime) -> None:
    cursor.walks.pop(depth, None)
    if depth in REREADS:
        cursor.due[depth] = now + REREADS[depth][0]
    if depth is Depth.OVERLAP:
        cursor.overlapped_at = walk.started_at


def _due_times(cursor: Cursor, now: datetime) -> list[tuple[Depth | None, datetime]]:
    """No depth stands for the newest page. While that is in trouble, nothing else is tried."""
    times: list[tuple[Depth | None, datetime]] = [(None, cursor.due.get(Depth.NEWEST, now))]
    if cursor.trouble is None and cursor.read:
        # The deeper walks take pages in turn, so that neither starves when the quota is short.
        read_at = {depth: walk.read_at or walk.started_at for depth, walk in cursor.walks.items()}
        for depth in (Depth.NEWEST, *sorted(REREADS, key=lambda each: read_at.get(each) or cursor.due.get(each, now))):
            if walk := cursor.walks.get(depth):
                times.append((depth, walk.retry_at or now))
            elif depth is Depth.OVERLAP and cursor.open_gaps() and Depth.NEWEST not in cursor.walks:
                times.append((depth, now))
            elif depth in REREADS:
                times.append((depth, cursor.due.get(depth, now)))
    return times


def _newest_floor(cursor: Cursor) -> datetime | None:
    return min([cursor.read[-1][1], *cursor.latest[:1]]) - _NEWEST_OVERLAP if cursor.read else None


def _deeper_floor(cursor: Cursor, depth: Depth, now: datetime) -> datetime | None:
    if depth is Depth.HISTORY and not cursor.backfilled:
        return None
    floor = now - REREADS[depth][1]
    gaps = [*cursor.open_gaps(), *(gap for gap in cursor.gaps() if gap[1] > floor)]
    return min([floor, *(start for start, _ in gaps)])
