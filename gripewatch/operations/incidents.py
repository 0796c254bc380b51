"""What people do with incidents: look, acknowledge, silence and close."""

from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from pydantic import AwareDatetime, TypeAdapter
from sqlalchemy import DateTime, Text, cast, delete, select, tuple_
from sqlalchemy.orm import Session

from gripewatch.operations.features import check_feature
from gripewatch.operations.paging import cut, key_in
from models.database import Lock, database_time, lock, transaction
from models.errors import BadInputError, NotFoundError
from models.tables.apps import App, app_named, label_sets_in_use
from models.tables.incidents import Delivery, IncidentEvent, Silence, StoredIncident
from workers.alerting.announcing import note, resolve
from workers.alerting.notices import NoticeType
from workers.alerting.outbox import channels_told, post, wake_channels
from workers.alerting.periods import seconds
from workers.alerting.spikes import Ending

LONGEST_QUIET = timedelta(days=14)
IS_OPEN = StoredIncident.live & StoredIncident.resolved_at.is_(None)

_ORDER = IS_OPEN, cast(StoredIncident.facts["onset"].astext, DateTime(timezone=True)), StoredIncident.id
_KEY = TypeAdapter(tuple[bool, AwareDatetime, UUID])


def list_incidents(app_name: str | None, limit: int) -> list[dict[str, Any]]:
    return page_of_incidents(app_name, limit)[0]


def page_of_incidents(
    app_name: str | None, limit: int, cursor: str | None = None, only_open: bool = False
) -> tuple[list[dict[str, Any]], str | None]:
    """The open ones first, then the newest; and the next page's cursor."""
    with transaction() as session:
        query = select(StoredIncident, App.name, *_ORDER).join(App).where(*[IS_OPEN] * only_open)
        if app_name:
            query = query.where(App.id == app_named(session, app_name).id)
        if cursor:
            query = query.where(tuple_(*_ORDER) < key_in(cursor, _KEY))
        found = session.execute(query.order_by(*(each.desc() for each in _ORDER)).limit(limit + 1)).all()
    rows, next_cursor = cut(found, limit, lambda row: row[2:])
    return [described(row[0], row[1]) for row in rows], next_cursor


def incident_with_timeline(id_prefix: str) -> dict[str, Any]:
    """Its facts are the detector's latest, which may be newer than those of its last notice."""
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
            {"at": _shown(at), "event": kind, "detail": detail}
            for at, kind, detail in sorted(timeline, key=lambda line: line[0])
        ]
        found = described(incident, session.get_one(App, incident.app_id).name) | _latest_facts(incident)
        picture = incident.picture or {}
        found |= {name: picture.get(name) for name in ("judged_at", "last_complaint_at", "chart", "splits")}
        found["review_filter"] = picture["review_filter"] | {"feature": found["lead"]} if picture else None
        return found | {
            "insight": incident.insight,
            "silences": silences_of(session, incident.app_id),
            "timeline": lines,
        }


def acknowledge(id_prefix: str, duration: timedelta, by: str | None = None) -> str:
    """Until when. If the incident is still open then, it pages again."""
    if not duration:
        raise BadInputError("an acknowledgement of no time would page again at once")
    with transaction() as session:
        incident, app, now = _held(session, id_prefix)
        _refuse_if_resolved(incident)
        incident.acknowledged_until = now + _bounded(duration)
        until = _shown(incident.acknowledged_until)
        note(session, incident, "acknowledged", now, f"until {until}", by)
        facts, told = incident.facts | {"acknowledged_until": until}, channels_told(session, incident.id)
        post(session, app, NoticeType.ACKNOWLEDGED, incident.id, facts, told, now)
    wake_channels()
    return until


def close(id_prefix: str, as_false: bool, by: str | None = None) -> None:
    """Only a further rise or a later outage pages again. One that is already over can still be marked as false."""
    with transaction() as session:
        incident, app, now = _held(session, id_prefix)
        if as_false and incident.resolved_at:
            if incident.facts["ending"] != Ending.FALSE:
                incident.facts = incident.facts | {"ending": Ending.FALSE}
                note(session, incident, "marked as false", now, by=by)
            return
        _refuse_if_resolved(incident)
        # Not now: a store's delay may be hiding a real outage that was written since.
        seen = datetime.fromisoformat(incident.picture["last_complaint_at"]) if incident.picture else now
        incident.spikes = [spike | {"closed_at": max(seconds(seen), spike["found_at"])} for spike in incident.spikes]
        incident.facts = incident.facts | _latest_facts(incident)
        resolve(session, app, incident, Ending.FALSE if as_false else Ending.BY_HAND, now, by)
    wake_channels()


def silence(app_name: str, feature: str | None, duration: timedelta, by: str | None = None) -> str:
    """Until when. It replaces an earlier silence of the same scope, so no time at all lifts one."""
    with transaction() as session:
        app, now = app_named(session, app_name), database_time(session)
        lifted = session.scalars(delete(Silence).filter_by(app_id=app.id, feature=feature).returning(Silence.id)).all()
        if feature is not None and (duration or not lifted):
            check_feature(app, label_sets_in_use(session, app.id)[0], feature)
        until = now + _bounded(duration)
        session.add(Silence(app_id=app.id, feature=feature, until=until))
        event = ("silenced", f"until {_shown(until)}") if duration else ("silence lifted", "")
        for incident in session.scalars(select(StoredIncident).filter_by(app_id=app.id).where(IS_OPEN)).all():
            if feature in (None, *incident.facts["features"]):
                note(session, incident, event[0], now, f"{feature or 'the whole app'} {event[1]}".strip(), by)
    return _shown(until)


def silences_of(session: Session, app_id: int) -> list[dict[str, Any]]:
    current = select(Silence).where(Silence.app_id == app_id, Silence.until > database_time(session))
    return [{"feature": e.feature, "until": _shown(e.until)} for e in session.scalars(current.order_by(Silence.until))]


def described(incident: StoredIncident, app_name: str) -> dict[str, Any]:
    if incident.facts.get("ending") == Ending.FALSE:
        state = "false"
    elif not incident.live:
        state = "not paged"
    elif incident.resolved_at:
        state = "resolved"
    else:
        state = "acknowledged" if incident.acknowledged_until else "open" if incident.paged_at else "silenced"
    times = {name: getattr(incident, name) for name in ("paged_at", "acknowledged_until", "resolved_at")}
    shown = {name: at and _shown(at) for name, at in times.items()}
    return {"id": str(incident.id), "app": app_name, "state": state} | shown | incident.facts


def _latest_facts(incident: StoredIncident) -> dict[str, Any]:
    latest: dict[str, Any] = incident.picture["facts"] if incident.picture and not incident.resolved_at else {}
    return latest


def _held(session: Session, id_prefix: str) -> tuple[StoredIncident, App, datetime]:
    """Once no pass of the detector can overwrite a change to it."""
    incident = _find(session, id_prefix)
    lock(session, Lock.WATCH, incident.app_id)
    session.refresh(incident)
    return incident, session.get_one(App, incident.app_id), database_time(session)


def _refuse_if_resolved(incident: StoredIncident) -> None:
    if incident.resolved_at:
        raise BadInputError(f"incident {incident.id} is already resolved")


def _bounded(duration: timedelta) -> timedelta:
    if duration > LONGEST_QUIET:
        raise BadInputError(f"that is longer than the limit of {LONGEST_QUIET.days} days")
    return duration


def _find(session: Session, id_prefix: str) -> StoredIncident:
    if not id_prefix:  # as from an unset variable; it would name the only incident
        raise BadInputError("the incident's id is empty")
    matches = cast(StoredIncident.id, Text).startswith(id_prefix.lower(), autoescape=True)
    found = session.scalars(select(StoredIncident).where(matches).limit(2)).all()
    if not found:
        raise NotFoundError(f"no incident's id starts with {id_prefix!a}")
    if len(found) > 1:
        raise BadInputError(f"more than one incident's id starts with {id_prefix!a}")
    return found[0]


def _shown(at: datetime) -> str:
    return at.isoformat(timespec="seconds")
