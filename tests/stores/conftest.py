import ssl
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from sqlalchemy import func, select, text

from models.database import Lock, lock, transaction
from models.source_config import SourceConfig
from models.tables.polls import Poll
from models.tables.reviews import StoredReview
from producers.polling import run, schedule
from producers.polling.health import poll_health
from tests.support import add_app


class Polling:
    """An app whose polls run in this process, on a supplied clock."""

    def __init__(self, folder):
        self.folder = folder
        self.fakes = []
        self.start()

    def start(self):
        self.app_id = add_app()
        self.now = datetime(2025, 3, 1, 12, 0, 7, tzinfo=UTC)

    def fake(self, kind):
        self.fakes.append(kind(lambda: self.now))
        return self.fakes[-1]

    def watch(self, kind, **settings):
        """A new fake store, as the app's only source."""
        store = self.fake(kind)
        self.apply(store.source(self.folder) | settings)
        return store

    def apply(self, *sources):
        with transaction() as session:
            lock(session, Lock.INTAKE, self.app_id)
            schedule.sync_polls(session, self.app_id, [SourceConfig.model_validate(each) for each in sources])

    def lease(self):
        with transaction() as session:
            return schedule.due_polls(session)

    def poll(self, **later):
        """Skip ahead, as if stopped meanwhile, then run until nothing is due."""
        self.now += timedelta(**later)
        for _ in range(100):
            if not (due := self.lease()):
                return
            for poll_id in due:
                run.run_poll(poll_id)
        raise AssertionError("the polls never rest")

    def run_for(self, **period):
        end = self.now + timedelta(**period)
        while self.now < end:
            self.poll()
            with transaction() as session:
                due_at = session.scalar(select(func.min(func.greatest(Poll.due_at, Poll.leased_until))))
            self.now = min(due_at, end)
        self.poll()

    def stored(self, column=StoredReview.text):
        with transaction() as session:
            return sorted(session.scalars(select(column)), key=str)

    def all_health(self):
        with transaction() as session:
            return poll_health(session, self.app_id, self.now)

    def health(self):
        (only,) = self.all_health()
        return only

    def coverage(self):
        with transaction() as session:
            periods = session.scalars(text("SELECT unnest(coverage) FROM sources"))
            return [(each.lower, each.upper) for each in periods]


@pytest.fixture
def polling(database, tmp_path, monkeypatch):
    polling = Polling(tmp_path)
    for module in (run, schedule):
        monkeypatch.setattr(module, "database_time", lambda _: polling.now)
    # Loading the certificate authorities would be most of a turn's time, and the fakes speak plain HTTP.
    monkeypatch.setattr(
        httpx._transports.default, "create_ssl_context", lambda **_: ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    )
    yield polling
    for fake in polling.fakes:
        fake.close()
