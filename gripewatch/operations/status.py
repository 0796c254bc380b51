"""What is running, and where each app stands."""

from collections import Counter
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any

from redis import RedisError
from sqlalchemy import func, select
from sqlalchemy.exc import OperationalError, ProgrammingError
from sqlalchemy.orm import Session

from gripewatch.stack.liveness import living_roles
from gripewatch.stack.process_file import recorded_processes
from gripewatch.stack.roles import Role
from models.database import database_time, transaction
from models.records import LIVE_AGE, SourceName
from models.settings import settings
from models.tables.apps import App, app_named, label_sets_in_use, users_apps
from models.tables.incidents import Delivery, DeliveryState, MonitoringAlert, StoredIncident
from models.tables.scores import ScoreState, Unjudged
from models.tables.totals import REVIEWS, totals
from workers.alerting.sources import SourceHealth, is_warming_up, source_health, stale_messages

_COUNTED: dict[str, tuple[Any, ...]] = {
    "open": (StoredIncident, StoredIncident.live, StoredIncident.resolved_at.is_(None)),
    "unjudged": (Unjudged,),
    "unsent": (Delivery, Delivery.state == DeliveryState.WAITING),
}


def status() -> dict[str, Any]:
    processes = [
        {"role": each.role, "pid": each.process.pid, "name": each.name}
        for each in recorded_processes(settings())
        if each.process
    ]
    missing = missing_parts()
    apps = [] if "postgres" in missing else app_statuses()
    return {"ready": not missing, "apps": apps, "processes": processes, "missing": missing}


def app_statuses(name: str | None = None) -> list[dict[str, Any]]:
    with transaction() as session:
        now, counts = database_time(session), totals(session)
        apps = users_apps(session) if name is None else [app_named(session, name)]
        for kind, (table, *conditions) in _COUNTED.items():
            by_app = select(table.app_id, func.count()).where(*conditions).group_by(table.app_id)
            counts.update({(kind, app_id): count for app_id, count in session.execute(by_app)})
        alerts = session.scalars(
            select(MonitoringAlert).filter_by(cleared_at=None).order_by(MonitoringAlert.raised_at)
        ).all()
        return [
            _app_status(session, app, counts, now)
            | {"alerts": [each.message for each in alerts if each.app_id == app.id]}
            for app in apps
        ]


def database_answers() -> bool:
    try:
        with transaction() as session:
            session.execute(select(App.id).limit(1))
    except OperationalError, ProgrammingError:  # down, or not migrated yet
        return False
    return True


def missing_parts() -> list[str]:
    """The servers and roles that do not answer."""
    missing = [] if database_answers() else ["postgres"]
    try:
        living = living_roles()
    except RedisError:
        return [*missing, "redis"]
    # A sign of life outlasts its process by some seconds; the supervisor knows better.
    supervised = {each.name: each.process for each in recorded_processes(settings())}
    for role in Role:
        process = supervised.get(role)
        pids = {pid for _, pid in living[role]}
        if not pids or (role in supervised and (process is None or process.pid not in pids)):
            missing.append(role.value)
    return missing


def _app_status(session: Session, app: App, counts: Counter[tuple[str, int]], now: datetime) -> dict[str, Any]:
    active, *pending = label_sets_in_use(session, app.id)
    reviews, scores = counts[REVIEWS, app.id], {state: counts[state, active.id] for state in ScoreState}
    sources = [source_status(session, app, each, now) for each in source_health(session, app.id, now)]
    # With its history in place, the pushed feed is judged from its first push.
    is_judged = any(
        each["state"] in ("watched", "stale") or (each["name"], each["state"]) == (SourceName.PUSHED, "history only")
        for each in sources
    )
    return {
        "name": app.name,
        "reviews": reviews,
        "scored": scores[ScoreState.SCORED],
        "failed": scores[ScoreState.FAILED],
        "open_incidents": counts["open", app.id],
        "waiting": scores[ScoreState.WAITING],
        "without_text": max(reviews - sum(scores.values()), 0),
        "state": "paused" if app.paused else "watching" if is_judged else "warming up",
        "judged": counts["unjudged", app.id] == 0,
        "label_set": active.version,
        "rescoring": bool(pending),
        "unsent_notices": counts["unsent", app.id],
        "sources": sources,
    }


def source_status(session: Session, app: App, source: SourceHealth, now: datetime) -> dict[str, Any]:
    if stale_messages(session, app.id, source, now):
        state = "stale"
    elif source.newest_review_at is None and not source.polls:
        state = "empty"
    elif (source.polls or source.name == SourceName.PUSHED) and is_warming_up(session, app.id, source, now):
        state = "warming up"
    elif source.polls or (source.last_pushed_at and (source.newest_review_at or now) > now - LIVE_AGE):
        state = "watched"
    else:
        state = "history only"  # it never goes stale, yet nothing that could page is coming from it
    polls = [
        {name: _plain(value) for name, value in asdict(poll).items() if name not in ("source", "source_id")}
        for poll in source.polls
    ]
    times = {"newest_review_at": _plain(source.newest_review_at), "data_until": _plain(source.settled_until)}
    return {"name": source.name, "state": state, **times, "polls": polls}


def _plain(value: Any) -> Any:
    """Times as ISO 8601, and durations as seconds."""
    if isinstance(value, tuple):
        return [_plain(each) for each in value]
    if isinstance(value, timedelta):
        return round(value.total_seconds())
    return value.isoformat(timespec="seconds") if isinstance(value, datetime) else value
