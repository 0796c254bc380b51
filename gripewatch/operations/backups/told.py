"""A restore cannot unsay a notice. What was said since the backup outlasts it, so that it is not said twice."""

from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, delete, func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from models.addresses import Address
from models.tables.apps import App, Channel
from models.tables.base import Base
from models.tables.incidents import Delivery, IncidentEvent, InsightJob, MonitoringAlert, StoredIncident

_MARGIN = timedelta(hours=1)  # for what had not committed when the backup began
# Each after those that it refers to, with the column that names the incident or alert.
_PARTS: dict[type[Base], Any] = {
    StoredIncident: StoredIncident.id,
    MonitoringAlert: MonitoringAlert.id,
    IncidentEvent: IncidentEvent.incident_id,
    InsightJob: InsightJob.incident_id,
    Delivery: Delivery.subject_id,
}
_NUMBERED_ANEW = (IncidentEvent, Delivery)


class Told:
    """Read from the database that is being replaced."""

    def __init__(self, session: Session, since: datetime) -> None:
        lately = select(Delivery.subject_id).where(
            func.greatest(Delivery.created_at, Delivery.sent_at) > since - _MARGIN
        )
        self._rows = {table: _rows(session, table, subject.in_(lately)) for table, subject in _PARTS.items()}
        self._apps = set(session.execute(select(App.id, App.created_at)).all())
        self._channels = _rows(session, Channel)
        self._addresses = {address: address.recorded(session) for address in Address}

    def put_back(self, session: Session) -> None:
        """For the apps that the backup has too."""
        for address, url in self._addresses.items():
            if url:  # a role that is running will not record its own again
                address.record(session, url)
        if not (subjects := self._changed_subjects(session)):
            return
        used = {row["channel"] for row in self._rows[Delivery] if row["subject_id"] in subjects}
        _add(session, Channel, [row for row in self._channels if row["name"] in used])
        for table, subject in reversed(_PARTS.items()):
            session.execute(delete(table).where(subject.in_(subjects)))
        for table, subject in _PARTS.items():
            _add(session, table, [row for row in self._rows[table] if row[subject.key] in subjects])

    def _changed_subjects(self, session: Session) -> set[UUID]:
        same = {app_id for app_id, _ in self._apps.intersection(session.execute(select(App.id, App.created_at)))}
        mine = [row for row in self._rows[Delivery] if row["app_id"] in same]
        restored = select(Delivery.key, Delivery.state).where(Delivery.subject_id.in_({r["subject_id"] for r in mine}))
        states = dict(session.execute(restored).all())
        return {row["subject_id"] for row in mine if states.get(row["key"]) != row["state"]}


def _rows(session: Session, table: type[Base], *conditions: ColumnElement[bool]) -> list[dict[str, Any]]:
    query = select(table.__table__).where(*conditions).order_by(*table.__table__.primary_key)
    return [dict(row) for row in session.execute(query).mappings()]


def _add(session: Session, table: type[Base], rows: list[dict[str, Any]]) -> None:
    for row in rows:
        # A None would go into a JSON column as JSON's null.
        values = {name: value for name, value in row.items() if value is not None}
        if table in _NUMBERED_ANEW:
            del values["id"]
        session.execute(insert(table).values(values).on_conflict_do_nothing())
