"""A lease is short, so that a dead worker is soon noticed, and is renewed, so that a slow one is spared."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from sqlalchemy import ColumnElement, Update, func, select, update
from sqlalchemy.exc import SQLAlchemyError

from models.database import transaction
from models.tables.backtests import Backtest
from models.tables.corrections import Learning
from models.tables.incidents import InsightJob

LEASE = timedelta(seconds=20)
MOST_JOB_ATTEMPTS = 3


@contextmanager
def renewing(renewal: Update) -> Iterator[None]:
    done = threading.Event()

    def renew() -> None:
        while not done.wait(LEASE.total_seconds() / 4):
            with suppress(SQLAlchemyError), transaction() as session:
                session.execute(renewal)

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        done.set()


@contextmanager
def claimed_job[Job: (Backtest, InsightJob, Learning)](
    table: type[Job], *conditions: ColumnElement[bool]
) -> Iterator[Job | None]:
    """The first of these that is not over, with one more attempt counted. It stays due until its worker ends it."""
    first = select(table).where(table.due_at.is_not(None), *conditions).order_by(table.due_at).limit(1)
    with transaction() as session:
        if job := session.scalar(first.with_for_update(of=table, skip_locked=True)):
            job.attempts += 1
            job.due_at = func.now() + LEASE
    if job is None:
        yield None
        return
    same = [column == getattr(job, column.name) for column in table.__table__.primary_key]
    held = update(table).where(*same, table.attempts == job.attempts, table.due_at.is_not(None))
    with renewing(held.values(due_at=func.now() + LEASE)):
        yield job
