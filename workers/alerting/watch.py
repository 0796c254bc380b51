"""One pass of the detector over one app. Its incidents and their notices commit together."""

from dataclasses import asdict
from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import delete, exists, select, union
from sqlalchemy.orm import Session

from models.database import Lock, database_time, transaction, try_lock
from models.records import LIVE_AGE
from models.tables.apps import App, LabelSet, label_sets_in_use
from models.tables.incidents import IncidentEvent, StoredIncident
from models.tables.reviews import StoredReview
from models.tables.scores import Score, Unjudged
from producers.celery_app import Queue, Task, send
from workers.alerting.announcing import announce
from workers.alerting.facts import incident_facts
from workers.alerting.history import History
from workers.alerting.incidents import Incident, advance, has_spiked_since, remember_reviews
from workers.alerting.outbox import wake_channels
from workers.alerting.periods import moment, seconds
from workers.alerting.pictures import incident_picture
from workers.alerting.sources import SourceHealth, source_health
from workers.alerting.spikes import Spike
from workers.alerting.stored_history import CONTEXT, LOOKBACK, load_history, stored_quoter
from workers.waking import wake_each


def wake_detector(with_open_incidents: bool = False) -> None:
    wanted = [select(Unjudged.app_id)]
    if with_open_incidents:
        wanted.append(select(StoredIncident.app_id).where(StoredIncident.resolved_at.is_(None)))
    apps = select(App.id).where(~App.paused, App.id.in_(union(*wanted)))
    wake_each(Task.WATCH_APP, Queue.ALERTING, apps, with_open_incidents)


def watch_app(app_id: int, even_if_unchanged: bool = False) -> None:
    with transaction() as session:
        if not try_lock(session, Lock.WATCH, app_id):
            return  # the pass that is running asks for another if need be
        changes = session.scalars(delete(Unjudged).where(Unjudged.app_id == app_id).returning(Unjudged.since)).all()
        if not changes and not even_if_unchanged:
            return
        now = database_time(session)
        has_incidents = judge(session, session.get_one(App, app_id), min([*changes, now]), now)
    if has_incidents:
        wake_channels()
    with transaction() as session:
        if session.scalar(select(exists().where(Unjudged.app_id == app_id, Unjudged.since > now - LIVE_AGE))):
            send(Task.WATCH_APP, Queue.ALERTING, app_id)


def judge(session: Session, app: App, since: datetime, now: datetime) -> bool:
    """Judge what was written from `since` on, and follow the open incidents. False if there are none to tell of."""
    since = max(since, now - LOOKBACK)
    stored, incidents = known_incidents(session, app.id, now - LOOKBACK - CONTEXT)
    followed = [each for each in incidents if not stored[each.id].resolved_at or not each.last_spike.ended_at]
    open_onsets = [moment(spike.onset) for each in followed for spike in each.spikes]
    label_set = label_sets_in_use(session, app.id)[0]
    sources = source_health(session, app.id, now)
    history = load_history(session, label_set, sources, min([since, *open_onsets]))
    incidents = advance(history, incidents, seconds(since) - 1, seconds(now), app.false_pages_per_month)

    for incident in incidents:
        record = stored.get(incident.id)
        if record and incident not in followed and len(incident.spikes) == len(record.spikes):
            continue
        remember_reviews(history, incident)
        if record and record.resolved_at:  # a person closed it, or its complaints have moved to another feature
            record.spikes = [asdict(spike) for spike in incident.spikes]
            continue
        if is_watched := any(spike.feature in history.features for spike in incident.spikes):
            facts = incident_facts(history, incident, incidents, seconds(now), stored_quoter(session, label_set))
            facts |= _context(label_set, sources, facts["features"], now)
        else:
            facts = stored[incident.id].facts
        if record is None:
            session.add(record := StoredIncident(id=incident.id, app_id=app.id, spikes=[], facts={}))
            session.flush()
            _start_timeline(session, record, history, incident.spikes[0], label_set)
        record.spikes = [asdict(spike) for spike in incident.spikes]
        if is_watched:
            picture = incident_picture(history, incident, incidents, facts["lead"], seconds(now))
            record.picture = picture | {"facts": facts, "judged_at": now.isoformat(timespec="seconds")}
        if not record.live:
            is_recent = datetime.fromisoformat(facts["newest_complaint_at"]) > now - LIVE_AGE
            record.live = is_recent or has_spiked_since(
                history, incident, incidents, seconds(now - LIVE_AGE), app.false_pages_per_month
            )
        announce(session, app, record, facts, incident.last_spike.ending, now)
    return bool(incidents)


def known_incidents(
    session: Session, app_id: int, since: datetime
) -> tuple[dict[UUID, StoredIncident], list[Incident]]:
    recent = StoredIncident.resolved_at.is_(None) | (StoredIncident.resolved_at > since)
    rows = session.scalars(select(StoredIncident).where(StoredIncident.app_id == app_id, recent)).all()
    incidents = [Incident([Spike(**spike) for spike in row.spikes], row.id) for row in rows]
    return {row.id: row for row in rows}, sorted(incidents, key=lambda each: each.found_at)


def _context(label_set: LabelSet, sources: list[SourceHealth], features: list[str], now: datetime) -> dict[str, Any]:
    return {
        "runbooks": {e["name"]: e["runbook"] for e in label_set.features if e["name"] in features and e.get("runbook")},
        "sources": [
            {
                "source": source.name,
                "data_until": until.isoformat(timespec="seconds"),
                "age_seconds": seconds(now) - seconds(until),
            }
            for source in sources
            if (until := source.settled_until)
        ],
    }


def _start_timeline(
    session: Session, record: StoredIncident, history: History, spike: Spike, label_set: LabelSet
) -> None:
    """With the way of the review that decided it."""
    deciding = int(history.ids[history.complaints[spike.feature].between(0, spike.found_at).review[-1]])
    query = select(StoredReview.arrived_at, Score.scored_at).join(Score, Score.review_id == StoredReview.id)
    fetched, scored = session.execute(
        query.where(StoredReview.id == deciding, Score.label_set_id == label_set.id)
    ).first() or (None, None)
    times = {"onset": moment(spike.onset), "written": moment(spike.found_at), "fetched": fetched, "scored": scored}
    session.add_all(IncidentEvent(incident_id=record.id, kind=kind, at=at) for kind, at in times.items() if at)
