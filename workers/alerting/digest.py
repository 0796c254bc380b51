"""Once a day, tells of rises that were too weak for a page."""

from datetime import datetime, timedelta
from uuid import uuid4

from sqlalchemy.orm import Session

from models.records import Severity
from models.tables.apps import App, label_sets_in_use
from workers.alerting.facts import incident_facts
from workers.alerting.incidents import Incident
from workers.alerting.notices import NoticeType, headline
from workers.alerting.outbox import post, subscribed_channels
from workers.alerting.periods import seconds
from workers.alerting.rises import first_rise
from workers.alerting.series import Series
from workers.alerting.sources import source_health
from workers.alerting.stored_history import REACH, load_history, stored_quoter
from workers.alerting.watch import known_incidents

_EVERY = timedelta(days=1)
_LOOSER_BUDGET = 20


def digest_if_due(session: Session, app: App, now: datetime) -> None:
    if app.paused or now - app.digested_at < _EVERY:
        return
    app.digested_at = now
    label_set, sources = label_sets_in_use(session, app.id)[0], source_health(session, app.id, now)
    # A store's delay would otherwise keep its reviews out of every digest.
    since = now - _EVERY - max(source.delay for source in sources)
    history = load_history(session, label_set, sources, since)
    _, incidents = known_incidents(session, app.id, now - REACH)
    rises = []
    for feature in history.features:
        before = [spike for incident in incidents for spike in incident.spikes if spike.feature == feature]
        start = max([seconds(since), *(spike.end for spike in before)])
        budget = app.false_pages_per_month * _LOOSER_BUDGET
        if spike := first_rise(Series(history, feature), start, seconds(now), before, budget):
            rises.append(
                incident_facts(history, Incident([spike]), incidents, seconds(now), stored_quoter(session, label_set))
            )
    if rises:
        features = sorted({feature for rise in rises for feature in rise["features"]})
        listed = "; ".join(map(headline, rises))
        facts = {"features": features, "message": f"complaints rose, but too little to page: {listed}", "rises": rises}
        post(session, app, NoticeType.DIGEST, uuid4(), facts, subscribed_channels(app, Severity.INFO, features), now)
