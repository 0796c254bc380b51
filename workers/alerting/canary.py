"""Pings the heartbeat URL only while a review of our own gets through, so that silence there means our death."""

import logging

from sqlalchemy import exists, select

from models.config import Heartbeat
from models.database import Lock, database_time, lock, transaction
from models.records import Review, SourceName
from models.tables.apps import CANARY_APP, App, Setting
from models.tables.incidents import MonitoringAlert
from models.tables.reviews import API_ROUTE, StoredReview
from models.tables.scores import Score, ScoreState, Unjudged
from producers.celery_app import Queue, Task, send
from producers.intake import Intake, wake_dispatcher
from producers.review_rows import delete_reviews
from workers.alerting.channels.transport import DeliveryError, request
from workers.alerting.monitoring import CHANNEL_KEY

log = logging.getLogger(__name__)

CANARY_FEATURES = [{"name": "crashes", "definition": "the app crashes"}]
HEARTBEAT_SETTING = "heartbeat"


def fly_canary() -> None:
    """Once the last canary is through, send the next, and ask for a ping unless it failed."""
    with transaction() as session:
        app = session.scalar(select(App).where(App.name == CANARY_APP, ~App.paused))
        if app is None:
            return
        lock(session, Lock.INTAKE, app.id)
        earlier = session.scalars(select(StoredReview.id).where(StoredReview.app_id == app.id)).all()
        states = session.scalars(select(Score.state).where(Score.review_id.in_(earlier))).all()
        if ScoreState.WAITING in states or session.scalar(select(exists().where(Unjudged.app_id == app.id))):
            return
        delete_reviews(session, earlier)
        review = Review("The app crashes when I open it.", created_at=database_time(session))
        Intake(app.id, SourceName.PUSHED, API_ROUTE).store(session, [review])
    wake_dispatcher()
    if ScoreState.SCORED in states:
        send(Task.PING_HEARTBEAT, Queue.DELIVERY)


def ping_heartbeat() -> None:
    with transaction() as session:
        setting = session.get(Setting, HEARTBEAT_SETTING)
        # A broken channel cannot report itself.
        broken = MonitoringAlert.key.startswith(CHANNEL_KEY) & MonitoringAlert.cleared_at.is_(None)
        if setting is None or session.scalar(select(exists().where(broken))):
            return
    try:
        url = Heartbeat.model_validate(setting.value).url
        request("POST", url, b'{"type": "heartbeat"}', {"Content-Type": "application/json"})
    except DeliveryError as error:
        log.warning("the heartbeat failed: %s", error)
