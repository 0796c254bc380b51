"""Connections to Postgres."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from enum import IntEnum
from functools import cache

from sqlalchemy import Engine, create_engine, event, func, make_url, select
from sqlalchemy.orm import Session

from models.pulse import Pulse
from models.revision import check_revision
from models.settings import settings

# Without these, a connection that is cut in silence holds its worker for a quarter of an hour or more.
_DEADLINES = {
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
}


class Lock(IntEnum):
    """The first halves of advisory lock keys, far from the small numbers that other programs pick."""

    MIGRATION = 0x67770001
    CONFIG = 0x67770002
    INTAKE = 0x67770003
    DISPATCH = 0x67770004
    WATCH = 0x67770005
    MONITOR = 0x67770006
    CHANNEL = 0x67770007
    COUNT = 0x67770010
    PRUNE = 0x67770020


def engine() -> Engine:
    return _engine(settings().database_url(), os.getpid())


@cache
def _engine(url: str, _pid: int) -> Engine:
    """One for each process, since a forked child must not share its parent's connections."""
    made = create_engine(
        make_url(url).set(drivername="postgresql+psycopg2"),
        pool_pre_ping=True,
        hide_parameters=True,
        connect_args={"application_name": "gripewatch", "client_encoding": "utf8"} | _DEADLINES,
    )
    Pulse(made)
    event.listen(made, "checkout", check_revision)
    return made


@contextmanager
def transaction() -> Iterator[Session]:
    with Session(engine(), expire_on_commit=False) as session, session.begin():
        yield session


def lock(session: Session, kind: Lock, key: int = 0) -> None:
    """Wait for a lock, and hold it until the transaction ends."""
    session.execute(select(func.pg_advisory_xact_lock(kind.value, key)))


def try_lock(session: Session, kind: Lock, key: int = 0) -> bool:
    return bool(session.scalar(select(func.pg_try_advisory_xact_lock(kind.value, key))))


def database_time(session: Session) -> datetime:
    """The one clock that every machine shares."""
    now: datetime = session.execute(select(func.clock_timestamp())).scalar_one()
    return now
