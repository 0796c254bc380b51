"""Whether work is getting through: queues, waiting and failed reviews, and channels."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from pydantic import TypeAdapter
from redis import RedisError
from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from gripewatch.operations.channel_health import ChannelHealth, channel_health
from gripewatch.operations.paging import cut, key_in
from gripewatch.operations.status import status
from models.addresses import Address
from models.database import database_time, transaction
from models.records import LIVE_AGE
from models.tables.apps import App, LabelSet, app_named, label_sets_in_use, users_apps
from models.tables.incidents import StoredIncident
from models.tables.reviews import StoredReview
from models.tables.scores import Score, ScoreState
from models.tables.totals import SCORINGS, totals
from producers.celery_app import Queue, redis_client

_LAST_IN_LINE = 200
_EXCERPT = 200


@dataclass(frozen=True)
class Health:
    ready: bool
    missing: list[str]
    queues: dict[str, int]  # messages in Redis; empty while it is out of reach
    apps: list[dict[str, Any]]  # as `status` gives them, with `lag_seconds`, `scorings` and `pages`
    channels: list[ChannelHealth]
    flower_url: str | None


@dataclass(frozen=True)
class FailedReview:
    id: int
    text: str
    error: str | None


@dataclass(frozen=True)
class FailedReviews:
    reviews: list[FailedReview]
    next_cursor: str | None


def health() -> Health:
    current = status()
    if "postgres" in current["missing"]:
        return Health(False, current["missing"], _queue_depths(), [], [], None)
    with transaction() as session:
        now, apps = database_time(session), users_apps(session)
        by_name = {app.name: app for app in apps}
        detailed = [each | _progress(session, by_name[each["name"]], now) for each in current["apps"]]
        channels, flower_url = channel_health(session, apps, now), Address.FLOWER.recorded(session)
    return Health(current["ready"], current["missing"], _queue_depths(), detailed, channels, flower_url)


def failed_reviews(name: str, limit: int, cursor: str | None = None) -> FailedReviews:
    """In the order of their ids."""
    after = key_in(cursor, TypeAdapter(int)) if cursor else 0
    with transaction() as session:
        active = label_sets_in_use(session, app_named(session, name).id)[0]
        text = select(func.left(StoredReview.text, _EXCERPT)).where(StoredReview.id == Score.review_id)
        failed = select(Score.review_id, text.scalar_subquery(), Score.error).where(
            Score.label_set_id == active.id, Score.state == ScoreState.FAILED, Score.review_id > after
        )
        found = [FailedReview(*row) for row in session.execute(failed.order_by(Score.review_id).limit(limit + 1))]
    return FailedReviews(*cut(found, limit, lambda review: review.id))


def _queue_depths() -> dict[str, int]:
    try:
        return {queue.value: redis_client().llen(queue.value) for queue in Queue}
    except RedisError:
        return {}


def _progress(session: Session, app: App, now: datetime) -> dict[str, Any]:
    active, is_live = label_sets_in_use(session, app.id)[0], Score.counted_at > now - LIVE_AGE
    label_set_ids, counts = session.scalars(select(LabelSet.id).filter_by(app_id=app.id)), totals(session)
    return {
        "lag_seconds": {
            Queue.LIVE.value: _longest_wait(session, active, is_live, now).total_seconds(),
            Queue.BACKFILL.value: _longest_wait(session, active, ~is_live, now).total_seconds(),
        },
        "scorings": sum(counts[SCORINGS, each] for each in label_set_ids),
        "pages": session.scalar(select(func.count(StoredIncident.paged_at)).filter_by(app_id=app.id)),
    }


def _longest_wait(session: Session, label_set: LabelSet, in_queue: ColumnElement[bool], now: datetime) -> timedelta:
    """Since arrival. The newest are scored first, so those last in line stand for the rest."""
    arrival = select(StoredReview.arrived_at).where(StoredReview.id == Score.review_id).scalar_subquery()
    waiting = select(arrival).where(Score.label_set_id == label_set.id, Score.state == ScoreState.WAITING, in_queue)
    first = min(session.scalars(waiting.order_by(Score.counted_at).limit(_LAST_IN_LINE)), default=now)
    return max(now - max(first, label_set.created_at), timedelta())
