"""Whether work is getting through: queues, waiting and failed reviews, and channels."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from pydantic import TypeAdapter
from redis import RedisError
from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from gripewatch.operations.channel_health import ChannelHealth, channel_health
from gripewatch.operations.features import live_label_set
from gripewatch.operations.paging import cut, key_in
from gripewatch.operations.status import status
from models.addresses import Address
from models.database import database_time, transaction
from models.records import LIVE_AGE
from models.tables.apps import LabelSet, label_sets_in_use, users_apps
from models.tables.incidents import StoredIncident
from models.tables.reviews import StoredReview
from models.tables.scores import Score, ScoreState
from models.tables.totals import SCORINGS, totals
from producers.celery_app import Queue
from producers.redis_client import redis_client

_SCORED_IN = (Queue.LIVE.value, Queue.BACKFILL.value)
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
        ids, done = {app.name: app.id for app in apps}, _work_done(session)
        detailed = [
            each
            | {kind: done[kind, ids[each["name"]]] for kind in ("scorings", "pages")}
            | {
                "lag_seconds": _lags(session, ids[each["name"]], now)
                if each["waiting"]
                else dict.fromkeys(_SCORED_IN, 0.0)
            }
            for each in current["apps"]
            if each["name"] in ids  # else it has just been deleted
        ]
        channels, flower_url = channel_health(session, apps, now), Address.FLOWER.recorded(session)
    return Health(current["ready"], current["missing"], _queue_depths(), detailed, channels, flower_url)


def failed_reviews(name: str, limit: int, cursor: str | None = None) -> FailedReviews:
    """In the order of their ids."""
    after = key_in(cursor, TypeAdapter(int)) if cursor else 0
    with transaction() as session:
        active = live_label_set(session, name)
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


def _work_done(session: Session) -> Counter[tuple[str, int]]:
    """By its kind and the app."""
    pages = select(StoredIncident.app_id, func.count(StoredIncident.paged_at)).group_by(StoredIncident.app_id)
    done, counts = Counter({("pages", app_id): count for app_id, count in session.execute(pages)}), totals(session)
    for label_set_id, app_id in session.execute(select(LabelSet.id, LabelSet.app_id)):
        done["scorings", app_id] += counts[SCORINGS, label_set_id]
    return done


def _lags(session: Session, app_id: int, now: datetime) -> dict[str, float]:
    active, is_live = label_sets_in_use(session, app_id)[0], Score.counted_at > now - LIVE_AGE
    queues = zip(_SCORED_IN, (is_live, ~is_live), strict=True)
    return {queue: _longest_wait(session, active, in_queue, now).total_seconds() for queue, in_queue in queues}


def _longest_wait(session: Session, label_set: LabelSet, in_queue: ColumnElement[bool], now: datetime) -> timedelta:
    """Since arrival. The newest are scored first, so those last in line stand for the rest."""
    arrival = select(StoredReview.arrived_at).where(StoredReview.id == Score.review_id).scalar_subquery()
    waiting = select(arrival).where(Score.label_set_id == label_set.id, Score.state == ScoreState.WAITING, in_queue)
    first = min(session.scalars(waiting.order_by(Score.counted_at).limit(_LAST_IN_LINE)), default=now)
    return max(now - max(first, label_set.created_at), timedelta())
