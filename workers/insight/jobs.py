"""Works out the insight of each incident that has paged. It only stores it: the detector's next pass tells of it."""

import logging
from datetime import timedelta
from typing import Any
from uuid import UUID

from redis import RedisError
from sqlalchemy import exists, func, literal, select, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from models.database import engine, transaction
from models.errors import GripewatchError
from models.insight_config import INSIGHT_SETTING, InsightConfig
from models.tables.apps import Setting
from models.tables.incidents import InsightJob, StoredIncident
from producers.celery_app import Queue, Task, redis_client, send
from workers.insight.stored_reviews import incident_and_baseline

log = logging.getLogger(__name__)

_MOST_ATTEMPTS = 3
_LEASE = timedelta(minutes=3)
_GROWTH = 2

_OBSERVED = StoredIncident.facts["observed"].as_integer()
_IS_DUE = InsightJob.due_at <= func.now()


def insight_config(session: Session) -> InsightConfig:
    stored = session.get(Setting, INSIGHT_SETTING)
    return InsightConfig.model_validate(stored.value if stored else {})


def wake_insight() -> None:
    """A message names no job, so one that already waits in Redis is enough."""
    with transaction() as session:
        if not insight_config(session).enabled:
            return
        _ask_for_new_and_grown(session)
        is_work = session.scalar(select(exists().where(_IS_DUE)))
    try:
        if is_work and not redis_client().llen(Queue.INSIGHT):
            send(Task.EXPLAIN, Queue.INSIGHT)
    except RedisError:
        pass  # the job is stored, and the next tick asks again


def explain_next() -> None:
    with transaction() as session:
        due = select(InsightJob).where(_IS_DUE).order_by(InsightJob.due_at).limit(1)
        if (job := session.scalar(due.with_for_update(skip_locked=True))) is None:
            return
        job.attempts += 1
        job.due_at = func.now() + _LEASE if job.attempts <= _MOST_ATTEMPTS else None
    if job.attempts > _MOST_ATTEMPTS:
        _store_failure(job.incident_id, "The insight worker failed on this incident; see its log.")
        return
    try:
        _explain(job.incident_id)
    except GripewatchError as error:
        log.warning("no insight into incident %s: %s", job.incident_id, error)
        _store_failure(job.incident_id, str(error))


def _ask_for_new_and_grown(session: Session) -> None:
    """A page comes after about four reviews, which are too few to verify a description."""
    is_covered = exists().where(
        InsightJob.incident_id == StoredIncident.id,
        InsightJob.due_at.is_not(None) | (_GROWTH * InsightJob.observed > _OBSERVED),
    )
    wanted = select(StoredIncident.id, _OBSERVED, literal(0), func.now()).where(
        StoredIncident.paged_at.is_not(None), StoredIncident.resolved_at.is_(None), _OBSERVED > 0, ~is_covered
    )
    asking = insert(InsightJob).from_select(["incident_id", "observed", "attempts", "due_at"], wanted)
    again = {name: asking.excluded[name] for name in ("observed", "attempts", "due_at")}
    session.execute(asking.on_conflict_do_update(index_elements=["incident_id"], set_=again))


def _explain(incident_id: UUID) -> None:
    from workers.insight.explaining import explain

    with transaction() as session:
        incident, config = session.get_one(StoredIncident, incident_id), insight_config(session)
        reviews, baseline = incident_and_baseline(session, incident)
    _commit_alone(update(StoredIncident).filter_by(id=incident_id).values(insight=explain(reviews, baseline, config)))
    observed = func.greatest(InsightJob.observed, len(reviews))
    _commit_alone(update(InsightJob).filter_by(incident_id=incident_id).values(due_at=None, observed=observed))
    send(Task.WATCH_APP, Queue.ALERTING, incident.app_id, True)


def _store_failure(incident_id: UUID, cause: str) -> None:
    """An earlier insight, or an earlier cause, is kept."""
    nothing: dict[str, Any] = {"descriptions": [], "intents": {}, "verdict": None, "remark": cause}
    unexplained = update(StoredIncident).where(StoredIncident.id == incident_id, StoredIncident.insight.is_(None))
    _commit_alone(unexplained.values(insight=nothing))


def _commit_alone(statement: Any) -> None:
    """This process runs at the lowest priority, so it must never be the one that the detector waits for."""
    with engine().connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(statement)
