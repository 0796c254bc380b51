"""How each poll is doing, for `status`, monitoring alerts and resolving incidents."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from models.periods import Period
from models.records import SourceName
from models.tables.polls import Poll
from models.tables.reviews import Source
from producers.polling.cursor import Cursor, Depth, PollState

_SHORTEST_STALE_AGE = timedelta(minutes=30)
_MISSED_POLLS_UNTIL_STALE = 3
_GRACE_AFTER_DOWNTIME = timedelta(minutes=2)


@dataclass(frozen=True)
class PollHealth:
    source_id: int
    source: SourceName
    name: str
    state: PollState
    stale: bool
    message: str
    last_success: datetime | None
    last_error: str | None
    last_error_at: datetime | None
    delay: timedelta | None  # measured: nine in ten reviews appear within it
    settled_until: datetime | None  # everything written before it has arrived
    gaps: tuple[Period, ...]
    backfilling: bool


def poll_health(session: Session, app_id: int, now: datetime) -> list[PollHealth]:
    polls = session.scalars(select(Poll).where(Poll.app_id == app_id).order_by(Poll.name)).all()
    cursors = {poll.id: Cursor.model_validate(poll.cursor) for poll in polls}
    # One empty storefront is believable where another shows that the app exists and the store answers.
    proven = {_listing(poll) for poll in polls if cursors[poll.id].read}
    return [_health(session, poll, cursors[poll.id], _listing(poll) in proven, now) for poll in polls]


def _health(session: Session, poll: Poll, cursor: Cursor, proven: bool, now: datetime) -> PollHealth:
    unproven = cursor.blank_reads > 0 and not proven
    last_success = None if unproven else cursor.last_success
    state, message = _state(cursor, unproven)
    every = timedelta(minutes=poll.settings["every_minutes"])
    overdue = now - (last_success or poll.created_at) > max(_SHORTEST_STALE_AGE, _MISSED_POLLS_UNTIL_STALE * every)
    troubled = unproven or cursor.trouble is not None
    just_resumed = not troubled and poll.asked_at is not None and now - poll.asked_at < _GRACE_AFTER_DOWNTIME
    if overdue:
        since = f"last read {_shown(last_success)}" if last_success else "never read"
        message = f"{since}: {message if troubled else 'it is waiting for a worker, or for the quota'}"
        state = state if troubled else PollState.WAITING
    history = cursor.walks.get(Depth.HISTORY)
    return PollHealth(
        source_id=poll.source_id,
        source=SourceName(session.get_one(Source, poll.source_id).name),
        name=poll.name,
        state=state,
        stale=overdue and not just_resumed,
        message=message,
        last_success=last_success,
        last_error=cursor.last_error.cause if cursor.last_error else None,
        last_error_at=cursor.last_error.at if cursor.last_error else None,
        delay=cursor.delay(),
        settled_until=None if unproven else cursor.settled_until(),
        gaps=tuple(gap for gap in cursor.gaps() if not _filled(session, poll, gap)),
        backfilling=history is not None and history.floor is None,
    )


def _state(cursor: Cursor, unproven: bool) -> tuple[PollState, str]:
    if cursor.trouble:
        return cursor.trouble.state, cursor.trouble.cause
    if unproven:
        return PollState.DOUBTFUL, "no reviews: the app has none, its id is wrong, or the store is withholding them"
    if cursor.last_success is None:
        return PollState.WAITING, "not read yet"
    for walk in cursor.walks.values():
        if walk.trouble:
            return walk.trouble.state, f"the newest reviews were read, but not the older ones: {walk.trouble.cause}"
    if not cursor.latest:
        return PollState.FRESH, "the store answers, and shows no reviews"
    return PollState.FRESH, f"the newest review is from {_shown(cursor.latest[0])}"


def _filled(session: Session, poll: Poll, gap: Period) -> bool:
    """By an import, or by another poll."""
    covered = Source.coverage.op("@>")(func.tstzrange(*gap))
    return bool(session.scalar(select(Source.id).where(Source.id == poll.source_id, covered)))


def _listing(poll: Poll) -> tuple[str, str]:
    return poll.settings["type"], poll.settings["app"]


def _shown(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="minutes")
