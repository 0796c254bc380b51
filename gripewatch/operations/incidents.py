"""What people do with incidents: look, acknowledge and silence."""

from datetime import timedelta
from typing import Any

from sqlalchemy import Text, cast, delete, select
from sqlalchemy.orm import Session

from models.database import Lock, database_time, lock, transaction
from models.errors import BadInputError
from models.records import CATCH_ALLS
from models.tables.apps import App, app_named, label_sets_in_use
from models.tables.incidents import Delivery, IncidentEvent, Silence, StoredIncident
from workers.alerting.announcing import note
from workers.alerting.notices import NoticeType
from workers.alerting.outbox import channels_told, post, wake_channels

LONGEST_QUIET = timedelta(days=14)


def list_incidents(app_name: str | None, limit: int) -> list[dict[str, Any]]:
    """The open ones first, then the newest."""
    with transaction() as session:
        query = select(StoredIncident, App.name).join(App)
        if app_name:
            query = query.where(App.id == app_named(session, app_name).id)
        is_open = StoredIncident.live & StoredIncident.resolved_at.is_(None)
        query = query.order_by(is_open.desc(), StoredIncident.facts["onset"].astext.desc()).limit(limit)
        return [_described(incident, name) for incident, name in session.execute(query)]


def incident_with_timeline(id_prefix: str) -> dict[str, Any]:
    with transaction() as session:
        incident = _find(session, id_prefix)
        events = session.scalars(select(IncidentEvent).filter_by(incident_id=incident.id).order_by(IncidentEvent.id))
        timeline = [(event.at, event.kind, event.detail) for event in events]
        for delivery in session.scalars(select(Delivery).filter_by(subject_id=incident.id).order_by(Delivery.id)):
            detail = f"{delivery.body['type']} to {delivery.channel}" + (
                f": {delivery.error}" if delivery.error else ""
            )
            timeline.append((delivery.sent_at or delivery.created_at, f"notice {delivery.state}", detail))
        lines = [
            {"at": at.isoformat(timespec="seconds"), "event": kind, "detail": detail}
            for at, kind, detail in sorted(timeline, key=lambda line: line[0])
        ]
        return _described(incident, session.get_one(App, incident.app_id).name) | {"timeline": lines}


def acknowledge(id_prefix: str, duration: timedelta) -> str:
    """Until when. If the incident is still open then, it pages again."""
    with transaction() as session:
        incident = _find(session, id_prefix)
        lock(session, Lock.WATCH, incident.app_id)
        session.refresh(incident)
        if incident.resolved_at:
            raise BadInputError(f"incident {incident.id} is already resolved")
        now = database_time(session)
        incident.acknowledged_until = now + _bounded(duration)
        until = incident.acknowledged_until.isoformat(timespec="seconds")
        note(session, incident, "acknowledged", now, f"until {until}")
        facts, told = incident.facts | {"acknowledged_until": until}, channels_told(session, incident.id)
        post(session, session.get_one(App, incident.app_id), NoticeType.ACKNOWLEDGED, incident.id, facts, told, now)
    wake_channels()
    return until


def silence(app_name: str, feature: str | None, duration: timedelta) -> str:
    """Until when. It replaces an earlier silence of the same scope, so no time at all lifts one."""
    with transaction() as session:
        app = app_named(session, app_name)
        names = [each.name for each in label_sets_in_use(session, app.id)[0].feature_records()]
        if feature not in (None, *names, *CATCH_ALLS):
            raise BadInputError(f"{app_name} has no feature named {feature!r}; its features are: {', '.join(names)}")
        session.execute(delete(Silence).filter_by(app_id=app.id, feature=feature))
        until = database_time(session) + _bounded(duration)
        session.add(Silence(app_id=app.id, feature=feature, until=until))
    return until.isoformat(timespec="seconds")


def _bounded(duration: timedelta) -> timedelta:
    if duration > LONGEST_QUIET:
        raise BadInputError(f"that is longer than the limit of {LONGEST_QUIET.days} days")
    return duration


def _find(session: Session, id_prefix: str) -> StoredIncident:
    matches = cast(StoredIncident.id, Text).startswith(id_prefix.lower(), autoescape=True)
    found = session.scalars(select(StoredIncident).where(matches).limit(2)).all()
    if len(found) != 1:
        raise BadInputError(f"{'more than one' if found else 'no'} incident's id starts with {id_prefix!a}")
    return found[0]


def _described(incident: StoredIncident, app_name: str) -> dict[str, Any]:
    if not incident.live:
        state = "not paged"
    elif incident.resolved_at:
        state = "resolved"
    else:
        state = "acknowledged" if incident.acknowledged_until else "open" if incident.paged_at else "silenced"
    times = {name: getattr(incident, name) for name in ("paged_at", "acknowledged_until", "resolved_at")}
    shown = {name: at and at.isoformat(timespec="seconds") for name, at in times.items()}
    return {"id": str(incident.id), "app": app_name, "state": state} | shown | incident.facts
