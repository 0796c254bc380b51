import os
import random
from datetime import timedelta
from unittest.mock import patch

import pytest
from sqlalchemy import select, update

from gripewatch.demo.reviews import FEATURES, ordinary_history
from gripewatch.operations.backtests import ask_for_backtest
from gripewatch.operations.config import apply_config
from gripewatch.operations.corrections import correct, review_number
from gripewatch.operations.importing import app_id_of
from gripewatch.operations.incidents import silence
from gripewatch.operations.sign_ins import sign_in
from gripewatch.operations.tokens import create_token
from migrations.upgrade import upgrade
from models.access import Access
from models.config import Config
from models.database import transaction
from models.tables.apps import LabelSet
from models.tables.incidents import Delivery, StoredIncident
from models.tables.polls import Quota
from models.tables.scores import StoredComplaint
from tests.pipeline import HOOK, ago, push, rows, run
from tests.stored.support import EARLIER_SECRET, SECRET, administer, burst, new_database, settle, using
from workers.alerting.watch import watch_app
from workers.backtests import run_backtest
from workers.insight.jobs import wake_insight

AWKWARD = 'tab\t, "quotes", \\N, a line\n\\.\nthat ends COPY, \r 中文 🙂'


def _live_in():
    """Two apps with 90 days of reviews. The first has paged, and its notices quote the secret review."""
    polled = [{"type": "steam", "app": "480", "base_url": "http://127.0.0.1:9"}]
    apps = [{"name": name, "features": FEATURES, "channels": ["oncall"]} for name in ("wallet", "notes")]
    apply_config(Config.model_validate({"apps": [apps[0], apps[1] | {"sources": polled}], "channels": [HOOK]}))
    push(ordinary_history(random.Random(3), ago(minutes=10), days=90, per_day=6))
    push(ordinary_history(random.Random(4), ago(minutes=10), days=90, per_day=1), "notes")
    old = {"created_at": ago(days=80).isoformat()}
    push([old | {"id": "awkward", "text": AWKWARD}, old | {"id": "stars", "text": "", "rating": 5}])
    secret = {"id": "secret", "created_at": ago(minutes=4).isoformat(), "rating": 1}
    push([secret | {"text": EARLIER_SECRET}])
    push([secret | {"text": SECRET, "updated_at": ago(minutes=3).isoformat()}])
    burst(3)
    settle()
    correct("wallet", number := review_number("wallet", "secret"), "login", True)
    run(update(StoredComplaint).filter_by(review_id=number).values(score=1))  # the surest is quoted
    burst(8)
    settle()
    wake_insight()
    description = {"text": "Users cannot log in", "rate": 0.9, "baseline_rate": 0.1, "p_value": 0.001}
    examples = [SECRET + ".", "Stuck on the sign-in screen."]
    insight = {"descriptions": [description | {"examples": examples}], "intents": {}, "verdict": "defect"}
    run(update(StoredIncident).values(insight=insight))
    watch_app(app_id_of("wallet"), True)
    run(update(Delivery).values(state="sent", sent_at=ago()))
    ask_for_backtest("wallet")
    run_backtest(app_id_of("wallet"))
    silence("notes", None, timedelta(hours=1))
    create_token("grafana", Access.READ)
    sign_in("main", None)
    run(update(LabelSet).filter_by(app_id=app_id_of("notes")).values(lessons={"gone": "AAEC"}))
    with transaction() as session:
        session.add(Quota(name="steam", requests=[ago()]))
    assert [each["lead"] for each in rows(select(StoredIncident.facts))] == ["login"]


@pytest.fixture(scope="session")
def _template(servers):
    administer(servers.database_url(), "CREATE DATABASE lived_in")
    url = servers.database_url().replace("/postgres?", "/lived_in?")
    with patch.dict(os.environ, GRIPEWATCH_HOME=str(servers.home)), using(url):
        upgrade()
        _live_in()
    return "lived_in"


@pytest.fixture
def lived_in(servers, _template, monkeypatch):
    """Points this process at a copy of its own."""
    monkeypatch.setenv("GRIPEWATCH_HOME", str(servers.home))
    with new_database(servers, _template) as url:
        yield url
