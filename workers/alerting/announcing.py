"""Decides who hears what of an incident."""

from datetime import datetime
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from models.records import Severity
from models.tables.apps import App
from models.tables.incidents import IncidentEvent, Silence, StoredIncident
from workers.alerting.notices import ENDINGS, NoticeType, insight_facts
from workers.alerting.outbox import channels_told, post, subscribed_channels
from workers.alerting.spikes import Ending

_GROWTH_WORTH_TELLING = 2


def announce(
    session: Session, app: App, incident: StoredIncident, facts: dict[str, Any], ending: Ending | None, now: datetime
) -> None:
    before, facts = incident.facts, facts | insight_facts(incident.insight)
    has_grown = not before or facts["observed"] >= _GROWTH_WORTH_TELLING * before["observed"]
    is_news = has_grown or set(facts["features"]) != set(before["features"]) or _gist(facts) != _gist(before)
    told = channels_told(session, incident.id)
    # A resolved incident pages only if it is found in this same pass, not because a silence ran out.
    audible = _unsilenced(session, app, facts["features"], now) if incident.live and not (before and ending) else []
    to_page = subscribed_channels(app, Severity.PAGE, audible) - told if audible else set()
    acknowledgement_ran_out = incident.acknowledged_until is not None and incident.acknowledged_until <= now
    if is_news or ending or to_page or acknowledgement_ran_out:
        incident.facts = facts

    if audible and incident.paged_at is None:
        incident.paged_at = now
        note(session, incident, "paged", now)
    tell(session, app, incident, NoticeType.OPENED, to_page, now)
    if not before and not incident.live and datetime.fromisoformat(facts["newest_complaint_at"]) > app.created_at:
        note(session, incident, "missed", now)
        tell(session, app, incident, NoticeType.MISSED, subscribed_channels(app, Severity.INFO, facts["features"]), now)

    if ending:
        resolve(session, app, incident, ending, now)
    elif acknowledgement_ran_out and audible:
        incident.acknowledged_until = None
        note(session, incident, "reminded", now, "the acknowledgement ran out")
        tell(session, app, incident, NoticeType.REMINDER, told, now)
    elif before and is_news:
        note(session, incident, "updated", now, f"{facts['observed']} complaints: {', '.join(facts['features'])}")
        tell(session, app, incident, NoticeType.UPDATED, told if audible else set(), now)


def resolve(
    session: Session, app: App, incident: StoredIncident, ending: Ending, now: datetime, by: str | None = None
) -> None:
    """Whatever was opened in a channel is closed there, silenced or not."""
    incident.resolved_at = now
    incident.facts = incident.facts | {"ending": ending}
    note(session, incident, "resolved", now, ENDINGS[ending], by)
    tell(session, app, incident, NoticeType.RESOLVED, channels_told(session, incident.id), now)


def tell(
    session: Session, app: App, incident: StoredIncident, kind: NoticeType, channels: set[str], now: datetime
) -> None:
    post(session, app, kind, incident.id, incident.facts, channels, now)


def note(
    session: Session, incident: StoredIncident, kind: str, now: datetime, detail: str = "", by: str | None = None
) -> None:
    """`by` names the token that was used."""
    detail = f"{detail} (token: {by})".strip() if by else detail
    session.add(IncidentEvent(incident_id=incident.id, kind=kind, at=now, detail=detail))


def _gist(facts: dict[str, Any]) -> tuple[str | None, list[str]]:
    """An insight that is worked out again is news only if this changes."""
    return facts.get("verdict"), [each["text"] for each in facts.get("descriptions", [])[:1]]


def _unsilenced(session: Session, app: App, features: list[str], now: datetime) -> list[str]:
    silenced = set(session.scalars(select(Silence.feature).where(Silence.app_id == app.id, Silence.until > now)))
    return [] if None in silenced else [feature for feature in features if feature not in silenced]
