"""Works out the insight of each incident that has paged. It only stores it: the detector's next pass tells of it."""

import logging
from datetime import timedelta
from typing import Any
from uuid import UUID

from sqlalchemy import exists, func, literal, select, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from models.database import engine, transaction
from models.errors import GripewatchError
from models.insight_config import INSIGHT_SETTING, InsightConfig
from models.tables.apps import Setting
from models.tables.incidents import InsightJob, StoredIncident
from producers.celery_app import Queue, Task, send
from workers.insight.stored_reviews import incident_and_baseline
from workers.leases import MOST_JOB_ATTEMPTS, claimed_job

log = logging.getLogger(__name__)

_PAUSE_AFTER_FAILURE = timedelta(minutes=3)
_GROWTH = 2

_OBSERVED = StoredIncident.facts["observed"].as_integer()
_IS_DUE = InsightJob.due_at <= func.now()


def insight_config(session: Session) -> InsightConfig:
    stored = session.get(Setting, INSIGHT_SETTING)
    return InsightConfig.model_validate(stored.value if stored else {})


def wake_insight() -> None:
    with transaction() as session:
        if not insight_config(session).enabled:
            return
        _ask_for_new_and_grown(session)
        is_work = session.scalar(select(exists().where(_IS_DUE)))
    if is_work:
        send(Task.EXPLAIN, Queue.INSIGHT)


def explain_next() -> None:
    with claimed_job(InsightJob, _IS_DUE) as job:
        if job is None:
            return
        cause, due_at = "The insight worker failed on this incident; see its log.", None
        if job.attempts <= MOST_JOB_ATTEMPTS:
            try:
                _explain(job.incident_id, job.attempts)
                return
            except GripewatchError as error:
                log.warning("no insight into incident %s: %s", job.incident_id, error)
                cause, due_at = str(error), func.now() + _PAUSE_AFTER_FAILURE
    _store_failure(job.incident_id, cause)
    _commit_alone(update(InsightJob).filter_by(incident_id=job.incident_id).values(due_at=due_at))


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


def _explain(incident_id: UUID, attempt: int) -> None:
    from workers.insight.explaining import explain

    with transaction() as session:
        incident, config = session.get_one(StoredIncident, incident_id), insight_config(session)
        reviews, baseline = incident_and_baseline(session, incident)
    # Deleting a review starts the job anew, as this attempt may quote it.
    mine = (InsightJob.incident_id == incident_id) & (InsightJob.attempts == attempt)
    held = StoredIncident.id == select(InsightJob.incident_id).where(mine).with_for_update().scalar_subquery()
    _commit_alone(update(StoredIncident).where(held).values(insight=explain(reviews, baseline, config)))
    observed = func.greatest(InsightJob.observed, len(reviews))
    _commit_alone(update(InsightJob).where(mine).values(due_at=None, observed=observed))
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
