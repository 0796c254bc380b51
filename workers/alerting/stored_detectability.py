"""A stored app's detectability."""

from datetime import datetime

from sqlalchemy.orm import Session

from models.tables.apps import App, LabelSet
from workers.alerting.detectability import Detectability, detectability
from workers.alerting.periods import seconds
from workers.alerting.sources import is_warming_up, source_health
from workers.alerting.stored_history import REACH, load_history
from workers.alerting.watch import known_incidents


def stored_detectability(session: Session, label_set: LabelSet, now: datetime) -> list[Detectability]:
    """Empty while every source is warming up."""
    app = session.get_one(App, label_set.app_id)
    sources = source_health(session, app.id, now)
    if all(is_warming_up(session, app.id, source, now) for source in sources):
        return []
    history = load_history(session, label_set, sources, now)
    spikes = [spike for incident in known_incidents(session, app.id, now - REACH)[1] for spike in incident.spikes]
    delays = {source.name: source.delay.total_seconds() for source in sources}
    return detectability(history, spikes, seconds(now), app.false_pages_per_month, delays)
