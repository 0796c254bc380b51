"""Reasons not to believe a newest page that the store gave without any error."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from producers.polling.cursor import Cursor
from producers.stores.store import Store

# One or two reviews do vanish, when their authors or the store delete them.
WITNESSES = 3
_REVIEWS_FOR_A_RATE = 20
_LONGEST_GAP_WHEN_BUSY = timedelta(hours=6)  # a slower storefront may simply have died out
_SHORTEST_ODD_SILENCE = timedelta(hours=24)
_MISSING_REVIEWS = 50


def doubt_about_newest(store: Store, cursor: Cursor, times: Sequence[datetime], now: datetime) -> str | None:
    """`times` are those of the page's reviews, newest first."""
    expected = [time for time in cursor.latest if store.window is None or time > now - store.window]
    if not times:
        suspect = len(expected) >= (1 if store.unreliable else WITNESSES)
        return "the list is empty, though it held reviews before" if suspect else None
    if len(expected) >= WITNESSES and times[0] < expected[-1]:
        return f"the list has gone back in time: its newest review is from {times[0]:%Y-%m-%d %H:%M %Z}"
    if store.unreliable and len(times) >= _REVIEWS_FOR_A_RATE:
        silence, usual_gap = now - store.hold - times[0], (times[0] - times[-1]) / len(times)
        if usual_gap < _LONGEST_GAP_WHEN_BUSY and silence > max(_SHORTEST_ODD_SILENCE, _MISSING_REVIEWS * usual_gap):
            return f"the list may be frozen: a busy app has had no review since {times[0]:%Y-%m-%d %H:%M %Z}"
    return None
