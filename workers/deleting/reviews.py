"""Deletes stored reviews while the workers run."""

from collections.abc import Iterator

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from models.bulk import among
from models.database import Lock, lock, transaction
from models.tables.apps import LabelSet
from models.tables.reviews import StoredReview
from producers.review_rows import delete_reviews

DELETED_AT_ONCE = 2000
_FOUND_AT_ONCE = 200_000  # no index orders reviews by time, so each look reads all of the app's


def hold_reviews(session: Session, app_id: int) -> None:
    """Keeps out counting, which could index a review that has just gone, and then intake. Scorers lock rows."""
    for label_set_id in session.scalars(select(LabelSet.id).filter_by(app_id=app_id).order_by(LabelSet.id)).all():
        lock(session, Lock.COUNT, label_set_id)
    lock(session, Lock.INTAKE, app_id)


def hold_app(session: Session, app_id: int) -> None:
    """Also keeps out all that writes quotes."""
    lock(session, Lock.MONITOR, app_id)
    hold_reviews(session, app_id)
    lock(session, Lock.WATCH, app_id)


def delete_in_chunks(app_id: int, *conditions: ColumnElement[bool]) -> Iterator[int]:
    """The oldest first, each chunk in a short transaction. Gives each one's size."""
    chosen = select(StoredReview.id).where(StoredReview.app_id == app_id, *conditions)
    while True:
        with transaction() as session:
            found = session.scalars(chosen.order_by(StoredReview.counted_at).limit(_FOUND_AT_ONCE)).all()
        for start in range(0, len(found), DELETED_AT_ONCE):
            with transaction() as session:
                hold_reviews(session, app_id)
                still = select(StoredReview.id).where(among(StoredReview.id, found[start : start + DELETED_AT_ONCE]))
                review_ids = session.scalars(still.where(*conditions)).all()  # an edit may have renewed one
                delete_reviews(session, review_ids)
            yield len(review_ids)
        if len(found) < _FOUND_AT_ONCE:
            return
