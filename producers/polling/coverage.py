"""Which periods of a source are wholly fetched, given what each of its polls has read."""

from collections.abc import Sequence
from functools import reduce

from models.tables.polls import Poll
from producers.polling.cursor import Cursor
from producers.polling.periods import Period, common

_BLANK_READS_TO_BELIEVE = 3


def covered_periods(polls: Sequence[Poll]) -> list[Period]:
    """A period needs every storefront or language, unless an API that holds them all is polled too."""
    deciding = [poll for poll in polls if poll.part is None] or polls
    cursors = [Cursor.model_validate(poll.cursor) for poll in deciding]
    # A storefront where nobody has reviewed the app must not keep the others from a baseline.
    settled = [_settled(cursor) for cursor in cursors if cursor.blank_reads < _BLANK_READS_TO_BELIEVE]
    return reduce(common, settled) if settled else []


def _settled(cursor: Cursor) -> list[Period]:
    if not cursor.read:
        return []
    return common(cursor.read, [(cursor.read[0][0], cursor.read[-1][1] - cursor.lateness())])
