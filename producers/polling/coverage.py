"""Which periods of a source are wholly fetched, given what each of its polls has read."""

from collections.abc import Sequence
from datetime import timedelta
from functools import reduce

from models.periods import Period, common
from models.tables.polls import Poll
from producers.polling.cursor import Cursor

_BLANK_READS_TO_BELIEVE = 3
_LONGEST_WAIT = timedelta(hours=6)


def covered_periods(polls: Sequence[Poll]) -> list[Period]:
    """A period needs every storefront or language, unless an API that holds them all is polled too."""
    deciding = [poll for poll in polls if poll.part is None] or polls
    cursors = [(poll, Cursor.model_validate(poll.cursor)) for poll in deciding]
    heard = [(cursor, cursor.last_success or poll.created_at) for poll, cursor in cursors]
    # Neither a storefront where nobody has reviewed the app, nor one that stays broken, may keep the others from a
    # baseline. The broken one has its own alert, and expected counts scale with the reviews that do come.
    settled = [
        _settled(cursor)
        for cursor, at in heard
        if cursor.blank_reads < _BLANK_READS_TO_BELIEVE and all(other - at < _LONGEST_WAIT for _, other in heard)
    ]
    return reduce(common, settled) if settled else []


def _settled(cursor: Cursor) -> list[Period]:
    if not cursor.read:
        return []
    return common(cursor.read, [(cursor.read[0][0], cursor.read[-1][1] - cursor.lateness())])
