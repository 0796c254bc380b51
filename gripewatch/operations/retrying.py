"""Gives what has failed for good another go."""

from sqlalchemy import func, select, union, update

from models.database import Lock, lock, transaction
from models.tables.apps import app_named, label_sets_in_use
from models.tables.incidents import Delivery, DeliveryState, MonitoringAlert, StoredIncident
from models.tables.scores import Score, ScoreState
from producers.intake import wake_dispatcher
from workers.alerting.channels.outgoing import CLOSING
from workers.alerting.outbox import wake_channels


def retry_failed(app_name: str) -> tuple[int, int]:
    """How many reviews and notices were queued again."""
    with transaction() as session:
        app = app_named(session, app_name)
        lock(session, Lock.WATCH, app.id)
        in_use = Score.label_set_id.in_([each.id for each in label_sets_in_use(session, app.id)])
        again = (
            update(Score).where(in_use, Score.state == ScoreState.FAILED).values(state=ScoreState.WAITING, attempts=0)
        )
        reviews = set(session.scalars(again.returning(Score.review_id)))
        # The outbox skips whatever a later notice has overtaken; a page for what is over needs no second try at all.
        still_open = union(
            select(StoredIncident.id).filter_by(app_id=app.id, resolved_at=None),
            select(MonitoringAlert.id).filter_by(app_id=app.id, cleared_at=None),
        )
        worth_sending = Delivery.subject_id.in_(still_open) | Delivery.body["type"].astext.in_(CLOSING)
        failed = update(Delivery).where(
            Delivery.app_id == app.id, Delivery.state == DeliveryState.FAILED, worth_sending
        )
        failed = failed.values(state=DeliveryState.WAITING, attempts=0, created_at=func.now(), due_at=func.now())
        notices = session.scalars(failed.returning(Delivery.id)).all()
    wake_dispatcher()
    wake_channels()
    return len(reviews), len(notices)
