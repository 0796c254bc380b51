import os
import time
from contextlib import contextmanager
from unittest.mock import patch

from gripewatch.stack.servers import embedded_servers
from gripewatch.stack.supervisor import Supervisor
from migrations.upgrade import upgrade
from models.database import transaction
from models.settings import Settings
from models.tables.apps import App, LabelSet
from producers.redis_client import redis_client


def wait_until(check, seconds=180, despite=()):
    """The first true result of `check`."""
    deadline = time.monotonic() + seconds
    while True:
        began = time.monotonic()
        try:
            if result := check():
                return result
        except despite:
            if time.monotonic() > deadline:
                raise
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        # A costly check would take the CPU from what it awaits.
        time.sleep(min(0.2 + 4 * (time.monotonic() - began), 2))


@contextmanager
def bare_servers(home):
    """Real Postgres and Redis, with no workers."""
    settings = Settings(home, None, None)
    with Supervisor(settings) as supervisor:
        supervisor.start(embedded_servers(settings))
        with patch.dict(os.environ, GRIPEWATCH_HOME=str(home)):
            wait_until(lambda: upgrade() or redis_client().ping(), despite=Exception)
        yield settings


def add_app(name="wallet"):
    """The id of a new app with one feature."""
    with transaction() as session:
        session.add(app := App(name=name, false_pages_per_month=0.5, subscriptions=[]))
        session.flush()
        features = [{"name": "login", "definition": "signing in"}]
        session.add(LabelSet(app_id=app.id, version=1, state="active", features=features, scorer={}, scorer_version=1))
    return app.id
