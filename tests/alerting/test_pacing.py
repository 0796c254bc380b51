from datetime import timedelta

from sqlalchemy import select

from gripewatch.operations.importing import app_id_of
from models.tables.scores import Unjudged
from producers.redis_client import redis_client
from tests.pipeline import ago, configure, push, rows, score_all
from workers.alerting import pacing


def test_a_long_pass_is_followed_by_a_rest_that_loses_nothing(database, monkeypatch):
    monkeypatch.setattr(pacing, "_LONG_PASS", timedelta())
    monkeypatch.setattr(pacing, "_REST", 10_000)
    configure()
    app_id = app_id_of("wallet")
    for number, is_put_off in enumerate([False, True]):
        push([{"text": f"It crashes {number}", "created_at": ago(hours=1)}])
        score_all()
        pacing.watch_unless_resting(app_id)
        assert bool(rows(select(Unjudged))) == is_put_off
    (resting,) = redis_client().keys("*resting*")
    assert 0 < redis_client().ttl(resting) <= 20
    redis_client().delete(resting)
    pacing.watch_unless_resting(app_id)
    assert rows(select(Unjudged)) == []
