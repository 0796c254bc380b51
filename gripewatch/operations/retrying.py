"""Gives what has failed for good another go."""

from sqlalchemy import ColumnElement, func, update
from sqlalchemy.orm import Session

from models.database import transaction
from models.tables.apps import app_named, label_sets_in_use
from models.tables.incidents import Delivery, DeliveryState
from models.tables.scores import Score, ScoreState
from producers.intake import wake_dispatcher
from workers.alerting.channels.outgoing import CLOSING
from workers.alerting.outbox import OPEN_SUBJECTS, wake_channels


def retry_failed(app_name: str) -> tuple[int, int]:
    """How many reviews and notices were queued again."""
    with transaction() as session:
        app = app_named(session, app_name)
        in_use = Score.label_set_id.in_([each.id for each in label_sets_in_use(session, app.id)])
        again = (
            update(Score).where(in_use, Score.state == ScoreState.FAILED).values(state=ScoreState.WAITING, attempts=0)
        )
        reviews = set(session.scalars(again.returning(Score.review_id)))
        notices = retry_notices(session, Delivery.app_id == app.id)
    wake_dispatcher()
    wake_channels()
    return len(reviews), notices


def retry_notices(session: Session, which: ColumnElement[bool]) -> int:
    """Those that open or close something go again, and the rest are let go. The outbox keeps them in order."""
    matters = Delivery.subject_id.in_(OPEN_SUBJECTS) | Delivery.body["type"].astext.in_(CLOSING)
    failed = update(Delivery).where(which, Delivery.state == DeliveryState.FAILED)
    session.execute(failed.where(~matters).values(state=DeliveryState.SKIPPED))
    again = failed.values(state=DeliveryState.WAITING, attempts=0, created_at=func.now(), due_at=func.now())
    return len(session.scalars(again.returning(Delivery.id)).all())
