"""Every app at a glance: what is open, what is moving, and whether its data can be trusted."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal

from pydantic import TypeAdapter
from sqlalchemy import case, exists, select
from sqlalchemy.orm import Session

from gripewatch.operations.incidents import IS_OPEN, described, silences_of
from gripewatch.operations.paging import cut, key_in
from gripewatch.operations.status import source_status
from gripewatch.operations.trends import Mover, newest_day, worst_movers
from models.database import database_time, transaction
from models.tables.apps import CANARY_APP, App, app_named, label_sets_in_use
from models.tables.incidents import MonitoringAlert, StoredIncident
from workers.alerting.sources import source_health

State = Literal["paused", "spiking", "stale", "troubled", "no reviews", "not live", "warming up", "quiet"]

APPS_AT_ONCE = 10
_MOVERS = 4
_KEY = TypeAdapter(tuple[int, str])


@dataclass(frozen=True)
class AppOverview:
    name: str
    state: State  # "quiet" only where a spike would have been seen
    open_incidents: list[dict[str, Any]]
    alerts: list[str]
    silences: list[dict[str, Any]]
    movers: list[Mover]
    movers_until: date | None
    sources: list[dict[str, Any]]


@dataclass(frozen=True)
class Overview:
    apps: list[AppOverview]
    next_cursor: str | None


def overview(limit: int, cursor: str | None = None) -> Overview:
    """Apps with an open incident come first, then those with a monitoring alert; paused ones come last."""
    urgency = case(
        (App.paused, 3),
        (exists().where(StoredIncident.app_id == App.id, IS_OPEN), 0),
        (exists().where(MonitoringAlert.app_id == App.id, MonitoringAlert.cleared_at.is_(None)), 1),
        else_=2,
    )
    with transaction() as session:
        found = session.execute(select(urgency, App.name, App).where(App.name != CANARY_APP))
        after = key_in(cursor, _KEY) if cursor else (-1, "")
        rows, next_cursor = cut(sorted(row for row in found if row[:2] > after), limit, lambda row: row[:2])
        now = database_time(session)
        return Overview([_at_a_glance(session, row[2], now) for row in rows], next_cursor)


def app_overview(name: str) -> AppOverview:
    with transaction() as session:
        return _at_a_glance(session, app_named(session, name), database_time(session))


def _at_a_glance(session: Session, app: App, now: datetime) -> AppOverview:
    label_set = label_sets_in_use(session, app.id)[0]
    incidents = (
        select(StoredIncident).filter_by(app_id=app.id).where(IS_OPEN).order_by(StoredIncident.created_at.desc())
    )
    open_incidents = [described(each, app.name) for each in session.scalars(incidents)]
    raised = select(MonitoringAlert.message).filter_by(app_id=app.id, cleared_at=None)
    alerts = list(session.scalars(raised.order_by(MonitoringAlert.raised_at)))
    sources = [source_status(session, app, each, now) for each in source_health(session, app.id, now)]
    states = {each["state"] for each in sources}
    holds: dict[State, object] = {
        "paused": app.paused,
        "spiking": open_incidents,
        "stale": "stale" in states,
        "troubled": alerts,
        "quiet": "watched" in states,
        "warming up": "warming up" in states,
        "not live": "history only" in states,
        "no reviews": True,
    }
    until = newest_day(session, label_set)
    return AppOverview(
        name=app.name,
        state=next(state for state, it_holds in holds.items() if it_holds),
        open_incidents=open_incidents,
        alerts=alerts,
        silences=silences_of(session, app.id),
        movers=worst_movers(session, label_set, until, _MOVERS),
        movers_until=until,
        sources=sources,
    )
