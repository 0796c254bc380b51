"""Questions about a stored app that the detector's counts can answer."""

from sqlalchemy import func, select

from gripewatch.operations.features import live_label_set
from models.database import database_time, transaction
from models.errors import GripewatchError
from models.tables.apps import app_named, label_sets_in_use
from models.tables.reviews import StoredReview
from workers.alerting.detectability import Detectability
from workers.alerting.releases import FeatureVerdict, release_verdicts
from workers.alerting.sources import source_health
from workers.alerting.stored_detectability import stored_detectability
from workers.alerting.stored_history import load_history


def app_detectability(name: str) -> list[Detectability]:
    with transaction() as session:
        label_set = live_label_set(session, name)
        if features := stored_detectability(session, label_set, database_time(session)):
            return features
    raise GripewatchError(f"{name} is warming up: no source has two days of scored history yet")


def app_release_verdicts(name: str, version: str) -> list[FeatureVerdict]:
    with transaction() as session:
        app, now = app_named(session, name), database_time(session)
        first_seen = session.scalar(select(func.min(StoredReview.counted_at)).filter_by(app_id=app.id, version=version))
        sources = source_health(session, app.id, now)
        return release_verdicts(
            load_history(session, label_sets_in_use(session, app.id)[0], sources, first_seen or now), version
        )
