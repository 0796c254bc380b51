"""Raises an alert while something keeps gripewatch from seeing a spike or telling of one."""

from datetime import datetime, timedelta

from sqlalchemy import exists, select
from sqlalchemy.orm import Session, aliased

from models.records import LIVE_AGE, Severity
from models.tables.apps import App, LabelSet, label_sets_in_use
from models.tables.incidents import Delivery, DeliveryState, MonitoringAlert
from models.tables.scores import Batch, Score, ScoreState, Unjudged
from workers.alerting.notices import NoticeType
from workers.alerting.outbox import channels_told, post, subscribed_channels
from workers.alerting.sources import source_health, stale_messages

PATIENCE = timedelta(minutes=10)
CHANNEL_KEY = "channel:"
_MANY_FAILED = 4  # enough to hide a spike


def monitor_app(session: Session, app: App, now: datetime) -> None:
    troubles = {} if app.paused else troubles_of(session, app, now)
    is_open = (MonitoringAlert.app_id == app.id) & MonitoringAlert.cleared_at.is_(None)
    raised = {alert.key: alert for alert in session.scalars(select(MonitoringAlert).where(is_open))}
    for key in sorted(raised.keys() - troubles.keys()):
        alert = raised[key]
        alert.cleared_at = now
        facts = {"key": key, "message": alert.message}
        post(session, app, NoticeType.MONITORING_CLEARED, alert.id, facts, channels_told(session, alert.id), now)
    for key in sorted(troubles.keys() - raised.keys()):
        session.add(alert := MonitoringAlert(app_id=app.id, key=key, message=troubles[key]))
        session.flush()
        channels = {each for each in subscribed_channels(app, Severity.WARNING) if CHANNEL_KEY + each != key}
        post(
            session, app, NoticeType.MONITORING_RAISED, alert.id, {"key": key, "message": alert.message}, channels, now
        )


def troubles_of(session: Session, app: App, now: datetime) -> dict[str, str]:
    """Messages by a key that stays the same while the trouble lasts."""
    troubles = _scorer_trouble(session, app, now) | _channel_troubles(session, app, now)
    if session.scalar(select(exists().where(Unjudged.app_id == app.id, Unjudged.created_at < now - PATIENCE))):
        troubles["detector"] = "the detector is not getting through this app's reviews; see the alerting log"
    for source in source_health(session, app.id, now):
        troubles |= {
            f"source:{name}": message for name, message in stale_messages(session, app.id, source, now).items()
        }
    return troubles


def _scorer_trouble(session: Session, app: App, now: datetime) -> dict[str, str]:
    batches = session.scalars(select(Batch).join(LabelSet).where(LabelSet.app_id == app.id).order_by(Batch.id)).all()
    if error := next((batch.error for batch in batches if batch.error), None):
        return {"scorer": f"reviews are waiting, since the scorer does not work: {error}"}
    if batches and now - batches[0].created_at > PATIENCE:
        return {
            "scorer": f"reviews have waited for a scorer since {batches[0].created_at.isoformat(timespec='minutes')}"
        }
    live = (Score.label_set_id == label_sets_in_use(session, app.id)[0].id) & (Score.counted_at > now - LIVE_AGE)
    errors = session.scalars(
        select(Score.error).where(live, Score.state == ScoreState.FAILED).limit(_MANY_FAILED)
    ).all()
    return {"scorer": f"several live reviews could not be scored: {errors[0]}"} if len(errors) == _MANY_FAILED else {}


def _channel_troubles(session: Session, app: App, now: datetime) -> dict[str, str]:
    sent = aliased(Delivery)
    has_recovered = exists().where(sent.channel == Delivery.channel, sent.sent_at > Delivery.created_at)
    refused = (Delivery.state == DeliveryState.FAILED) & ~has_recovered
    stuck = (Delivery.state == DeliveryState.WAITING) & (Delivery.created_at < now - PATIENCE)
    in_use = Delivery.channel.in_([each["channel"] for each in app.subscriptions])
    troubles = {}
    # One with an error comes last, and so has the last word.
    unsent = (
        select(Delivery)
        .where(Delivery.app_id == app.id, in_use, refused | stuck)
        .order_by(Delivery.error.is_not(None), Delivery.id)
    )
    for delivery in session.scalars(unsent):
        cause = delivery.error or "no delivery worker has tried it"
        advice = "; once it is mended, run `gripewatch retry`" * (delivery.state == DeliveryState.FAILED)
        troubles[CHANNEL_KEY + delivery.channel] = f"channel {delivery.channel} is not taking notices: {cause}{advice}"
    return troubles
