"""Questions about a stored app that the detector's counts can answer."""

from sqlalchemy import func, select

from models.database import database_time, transaction
from models.errors import GripewatchError
from models.tables.apps import app_named, label_sets_in_use
from models.tables.reviews import StoredReview
from workers.alerting.detectability import Detectability, detectability
from workers.alerting.periods import seconds
from workers.alerting.releases import FeatureVerdict, release_verdicts
from workers.alerting.sources import is_warming_up, source_health
from workers.alerting.stored_history import REACH, load_history
from workers.alerting.watch import known_incidents


def app_detectability(name: str) -> list[Detectability]:
    with transaction() as session:
        app, now = app_named(session, name), database_time(session)
        sources = source_health(session, app.id, now)
        if all(is_warming_up(session, app.id, source, now) for source in sources):
            raise GripewatchError(f"{name} is warming up: no source has two days of scored history yet")
        history = load_history(session, label_sets_in_use(session, app.id)[0], sources, now)
        spikes = [spike for incident in known_incidents(session, app.id, now - REACH)[1] for spike in incident.spikes]
    delays = {source.name: source.delay.total_seconds() for source in sources}
    return detectability(history, spikes, seconds(now), app.false_pages_per_month, delays)


def app_release_verdicts(name: str, version: str) -> list[FeatureVerdict]:
    with transaction() as session:
        app, now = app_named(session, name), database_time(session)
        first_seen = session.scalar(select(func.min(StoredReview.counted_at)).filter_by(app_id=app.id, version=version))
        sources = source_health(session, app.id, now)
        return release_verdicts(
            load_history(session, label_sets_in_use(session, app.id)[0], sources, first_seen or now), version
        )
