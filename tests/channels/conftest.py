from datetime import timedelta
from unittest.mock import patch
from uuid import uuid4

import pytest
from sqlalchemy import func, select, update

from gripewatch.operations.config import apply_config
from models.config import Config
from models.database import database_time, transaction
from models.tables.apps import Channel, app_named
from models.tables.incidents import Delivery, StoredIncident
from tests.channels import fakes
from tests.channels.samples import facts
from workers.alerting import delivery
from workers.alerting.outbox import post, wake_channels

FEATURES = [{"name": name, "definition": f"the {name} screen"} for name in ("login", "payments", "search")]


class Outbox:
    """The app `wallet` and its channels, on real Postgres."""

    def configure(self, subscriptions=None, **channels):
        app = {"name": "wallet", "features": FEATURES, "channels": subscriptions or list(channels)}
        listed = [{"name": name} | settings for name, settings in channels.items()]
        apply_config(Config.model_validate({"apps": [app], "channels": listed}))

    def post(self, *kinds, subject=None, **more):
        """To `oncall`, about a new open incident unless one is given."""
        with transaction() as session:
            app = app_named(session, "wallet")
            if subject is None:
                session.add(StoredIncident(id=(subject := uuid4()), app_id=app.id, spikes=[], facts={}))
            for kind in kinds:
                post(session, app, kind, subject, facts(**more), ["oncall"], database_time(session))
        return subject

    def deliver(self, channel="oncall"):
        delivery.deliver(channel)

    def tell(self, *kinds, **options):
        subject = self.post(*kinds, **options)
        self.deliver()
        return subject

    def let_pass(self, **span):
        """Move every stored time back, in place of waiting."""
        times = {
            Delivery: [Delivery.created_at, Delivery.due_at, Delivery.sent_at],
            Channel: [Channel.held_until, Channel.resend_at],
        }
        with transaction() as session:
            for table, columns in times.items():
                session.execute(update(table).values({each: each - timedelta(**span) for each in columns}))

    def woken(self):
        """The channels that a tick would queue a sender for."""
        with patch("workers.waking.send") as send:
            wake_channels()
        return [call.args[-1] for call in send.call_args_list]

    def rows(self):
        with transaction() as session:
            return session.scalars(select(Delivery).order_by(Delivery.id)).all()

    def states(self):
        return [row.state for row in self.rows()]

    def everything_stored(self):
        with transaction() as session:
            rows = [func.to_jsonb(each.__table__.table_valued()) for each in (Channel, Delivery)]
            return str([session.scalars(select(each)).all() for each in rows])


@pytest.fixture
def outbox(database, monkeypatch):
    monkeypatch.setattr(delivery, "TURN_SECONDS", 600)
    return Outbox()


@pytest.fixture
def unpaced(monkeypatch):
    monkeypatch.setattr(delivery, "GAPS", {})


@pytest.fixture
def secret(monkeypatch):
    """Puts a value in the environment, and gives the config's reference to it."""

    def hide(value):
        monkeypatch.setenv(name := f"SECRET_{uuid4().hex}", value)
        return {"env": name}

    return hide


@pytest.fixture
def hook():
    with fakes.Service() as fake:
        fake.settings = {"type": "webhook", "url": fake.url}
        yield fake


@pytest.fixture
def pagerduty(secret):
    with fakes.PagerDuty() as fake:
        fake.settings = {"type": "pagerduty", "routing_key": secret(fakes.ROUTING_KEY), "base_url": fake.url}
        yield fake


@pytest.fixture
def slack(secret):
    with fakes.Slack() as fake:
        fake.settings = {"type": "slack", "url": secret(fake.url)}
        yield fake


@pytest.fixture
def mailbox(secret):
    server = fakes.Mailbox()
    server.settings = {"type": "apprise", "url": secret(server.url)}
    server.start()
    yield server
    server.stop()
