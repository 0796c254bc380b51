import json
import time
from datetime import UTC, datetime, timedelta
from unittest.mock import patch
from uuid import uuid4

import pytest
from sqlalchemy import select, text, update

from gripewatch.operations.config import apply_config
from gripewatch.operations.doctor.examination import examine
from gripewatch.stack.liveness import give_sign_of_life
from gripewatch.stack.roles import Role
from gripewatch.stack.supervisor import Service, Supervisor
from models.config import Config
from models.database import database_time, transaction
from models.records import Review, SourceName
from models.settings import settings
from models.tables.apps import app_named
from models.tables.incidents import Delivery
from models.tables.polls import Poll
from models.tables.reviews import API_ROUTE
from models.tables.scores import Score, ScoreState
from producers.intake import Intake
from producers.polling.run import run_poll
from producers.redis_client import redis_client
from tests.doctor.support import assert_named, troubles
from tests.running import free_port, gripewatch
from workers.alerting.delivery import deliver
from workers.alerting.notices import NoticeType
from workers.alerting.outbox import post
from workers.scoring.hub import model_folder
from workers.scoring.scorer import DEFAULT_MODELS

NOWHERE = f"http://127.0.0.1:{free_port()}"


@pytest.fixture(autouse=True)
def _own_servers(servers, database, monkeypatch, tmp_path):
    model_folder(DEFAULT_MODELS["default"])
    monkeypatch.setenv("DATABASE_URL", servers.database_url())
    monkeypatch.setenv("REDIS_URL", servers.redis_url())
    monkeypatch.setenv("GRIPEWATCH_HOME", str(tmp_path / "home"))


def watch(url=NOWHERE, app=None, **more):
    wallet = {"name": "wallet", "features": [{"name": "login", "definition": "signing in"}], "channels": ["oncall"]}
    channels = [{"name": "oncall", "type": "webhook", "url": url}]
    apply_config(Config.model_validate({"apps": [wallet | (app or {})], "channels": channels} | more))


def live(roles=Role):
    """Dated ahead, or the signs would run out on a busy machine."""
    with patch("time.time", return_value=time.time() + 600):
        for role in roles:
            give_sign_of_life(role)


def run(statement):
    with transaction() as session:
        session.execute(statement)


def test_each_missing_role_is_named_until_all_is_well():
    assert_named(troubles(), "failed roles: gripewatch is not running")
    assert_named(troubles(), "warning apps", "none is watched")
    watch()
    live(set(Role) - {Role.SCORER, Role.BEAT})
    assert troubles() == [
        f"failed roles: {role} gives no sign of life -> start it with `gripewatch run {role}`"
        for role in ("scorer", "beat")
    ]
    live()
    assert troubles() == []


def test_a_healthy_set_up_exits_with_0_and_is_left_as_it_was(tmp_path):
    def writes():
        with transaction() as session:
            transactions = session.scalar(text("SELECT pg_snapshot_xmax(pg_current_snapshot())::text"))
        return transactions, redis_client().info()["rdb_changes_since_last_save"]

    watch()
    live()
    assert json.loads(gripewatch("doctor", "--json").stdout)["healthy"] is True
    before = writes()
    troubles()
    assert writes() == before
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("channels", "words"),
    [([], "nobody would be paged"), ([{"channel": "oncall", "severities": ["page"]}], "no channel takes warnings")],
)
def test_an_app_that_tells_nobody(channels, words):
    watch(app={"channels": channels})
    assert_named(troubles(), "failed wallet", words, "`channels`")


def test_secrets_that_do_not_resolve(monkeypatch, tmp_path):
    monkeypatch.setenv("NO_URL", "hunter2")
    source = {"type": "google-play-api", "app": "com.example.app", "key": {"file": str(tmp_path / "key")}}
    insight = {"proposer": {"model": "any", "url": NOWHERE, "key": {"env": "NO_KEY"}}}
    watch({"env": "NO_HOOK"}, {"sources": [source]}, heartbeat={"url": {"env": "NO_URL"}}, insight=insight)
    found = troubles()
    assert_named(found, "failed channel oncall", "NO_HOOK is empty or not set")
    assert_named(found, "failed wallet: google-play-api", f"cannot read the file {tmp_path / 'key'}")
    assert_named(found, "failed heartbeat", "must be a URL")
    assert_named(found, "failed insight", "NO_KEY")
    assert "hunter2" not in str(found)


def test_a_notice_that_is_not_tried_and_a_channel_that_fails():
    watch()
    with transaction() as session:
        app, facts = app_named(session, "wallet"), {"key": "a", "message": "a trial"}
        post(session, app, NoticeType.MONITORING_RAISED, uuid4(), facts, ["oncall"], database_time(session))
    run(update(Delivery).values(created_at=Delivery.created_at - timedelta(hours=1)))
    assert_named(troubles(), "failed channel oncall", "60 minutes, untried")
    deliver("oncall")
    assert_named(troubles(), "failed channel oncall", "no answer", "channels test oncall")


def test_a_source_that_fails_and_then_goes_stale():
    watch(app={"sources": [{"type": "steam", "app": "480", "base_url": NOWHERE}]})
    with transaction() as session:
        poll_id = session.scalars(select(Poll.id)).one()
    run_poll(poll_id)
    assert_named(troubles(), "warning wallet", "is failed: cannot connect")
    run(update(Poll).values(created_at=Poll.created_at - timedelta(hours=1)))
    (line,) = (each for each in troubles() if "steam" in each)
    assert_named([line], "failed wallet", "is stale", "gripewatch check")


def test_reviews_that_could_not_be_scored():
    watch()
    reviews = [Review(f"Review {number}", created_at=datetime.now(UTC)) for number in range(5)]
    with transaction() as session:
        Intake(app_named(session, "wallet").id, SourceName.PUSHED, API_ROUTE).store(session, reviews)
    run(update(Score).values(state=ScoreState.FAILED, error="out of memory"))
    assert_named(troubles(), "failed wallet", "out of memory")
    assert_named(troubles(), "warning wallet", "could not be scored: 5", "retry wallet")


def test_a_whole_stack_with_embedded_servers(stack, monkeypatch):
    for name, value in (stack.env | {"DATABASE_URL": "", "REDIS_URL": ""}).items():
        monkeypatch.setenv(name, value)
    found = {each.subject: each.verdict for each in examine(stack.port, stack.flower_port)}
    assert [found.get(each) for each in ("Postgres", "Redis", "roles", "ports")] == ["ok", "ok", "ok", None]


def test_embedded_parts_that_are_down_point_to_their_logs(servers, tmp_path, monkeypatch):
    for name, value in ("DATABASE_URL", ""), ("REDIS_URL", ""), ("GRIPEWATCH_HOME", str(servers.home)):
        monkeypatch.setenv(name, value)
    assert_named(troubles(), "failed roles: scorer", str(servers.logs / "scorer.log"))
    monkeypatch.setenv("GRIPEWATCH_HOME", str(tmp_path))
    with Supervisor(settings()) as supervisor:
        supervisor.start([Service("beat", "beat", ["sleep", "60"])])
        found = troubles()
    assert_named(found, "failed Postgres", "postgres.log")
    assert_named(found, "failed Redis", "redis.log")
