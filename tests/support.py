import time

from models.database import transaction
from models.tables.apps import App, LabelSet


def wait_until(check, seconds=60, despite=()):
    """The first true result of `check`."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if result := check():
                return result
        except despite:
            if time.monotonic() > deadline:
                raise
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.2)


def add_app(name="wallet"):
    """The id of a new app with one feature."""
    with transaction() as session:
        session.add(app := App(name=name, false_pages_per_month=0.5, subscriptions=[]))
        session.flush()
        features = [{"name": "login", "definition": "signing in"}]
        session.add(LabelSet(app_id=app.id, version=1, state="active", features=features, scorer={}, scorer_version=1))
    return app.id
