"""How far each of an app's sources can be trusted."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from models.records import BASELINE, SHORTEST_BASELINE, SourceName
from models.tables.apps import label_sets_in_use
from models.tables.reviews import API_ROUTE, Route, Source, StoredReview
from models.tables.scores import Score, ScoreState
from producers.polling.health import PollHealth, poll_health

_SHORTEST_STALE_SILENCE = timedelta(hours=12)  # longer than a night
_MISSING_REVIEWS = 20  # a silence in which this many would be usual is no chance
_RATE_SAMPLE = 200


@dataclass
class SourceHealth:
    id: int
    name: str
    coverage: list[tuple[datetime, datetime | None]]
    newest_review_at: datetime | None
    settled_until: datetime | None  # everything written before this has arrived
    polls: list[PollHealth] = field(default_factory=list)
    last_pushed_at: datetime | None = None

    @property
    def delay(self) -> timedelta:
        return max((poll.delay for poll in self.polls if poll.delay), default=timedelta())


def source_health(session: Session, app_id: int, now: datetime) -> list[SourceHealth]:
    polls = poll_health(session, app_id, now)
    last_pushed = func.max(Route.last_arrival_at).filter(Route.name == API_ROUTE)
    query = select(Source, func.max(Route.newest), last_pushed).outerjoin(Route).where(Source.app_id == app_id)
    sources = []
    for source, newest, pushed_at in session.execute(query.group_by(Source.id).order_by(Source.id)):
        mine = [poll for poll in polls if poll.source_id == source.id]
        # Without a poll, silence proves nothing: only a later review shows that the time before it was quiet.
        settled = min((poll.settled_until for poll in mine if poll.settled_until), default=newest)
        coverage = [(period.lower, period.upper) for period in source.coverage if period.lower]
        sources.append(SourceHealth(source.id, source.name, coverage, newest, settled, mine, pushed_at))
    return sources


def stale_messages(session: Session, app_id: int, source: SourceHealth, now: datetime) -> dict[str, str]:
    """By the name of each poll or feed that has gone stale."""
    messages = {poll.name: f"{poll.name} is stale: {poll.message}" for poll in source.polls if poll.stale}
    pushed_at = source.last_pushed_at
    if pushed_at and now - pushed_at > _SHORTEST_STALE_SILENCE:
        usual_gap = _usual_gap(session, app_id, source)
        if usual_gap is not None and now - pushed_at > _MISSING_REVIEWS * usual_gap:
            messages[SourceName.PUSHED] = f"nothing has been pushed since {pushed_at.isoformat(timespec='minutes')}"
    return messages


def is_warming_up(session: Session, app_id: int, source: SourceHealth, now: datetime) -> bool:
    """Whether too little of the baseline is fetched and scored for this source to be judged."""
    start = now - timedelta(seconds=BASELINE)
    enough = timedelta(seconds=SHORTEST_BASELINE)
    unscored = _times(session, app_id, source).where(
        Score.state == ScoreState.WAITING, Score.counted_at.between(start, now - enough)
    )
    start = session.scalar(unscored.limit(1)) or start
    covered = (min(last or now, now) - max(first, start) for first, last in source.coverage)
    return sum((max(each, timedelta()) for each in covered), timedelta()) < enough


def _usual_gap(session: Session, app_id: int, source: SourceHealth) -> timedelta | None:
    """Between the feed's latest reviews, up to its last push."""
    assert source.last_pushed_at
    recent = Score.counted_at > source.last_pushed_at - timedelta(seconds=BASELINE)
    times = session.scalars(_times(session, app_id, source).where(recent).limit(_RATE_SAMPLE)).all()
    return (source.last_pushed_at - times[-1]) / len(times) if times else None


def _times(session: Session, app_id: int, source: SourceHealth) -> Select[datetime]:
    """Of the source's reviews, newest first."""
    active = label_sets_in_use(session, app_id)[0]
    times = select(Score.counted_at).join(StoredReview, StoredReview.id == Score.review_id)
    return times.where(Score.label_set_id == active.id, StoredReview.source_id == source.id).order_by(
        Score.counted_at.desc()
    )
