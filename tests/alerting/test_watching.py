"""What the live system tells people, and when."""

import random
from datetime import timedelta

import pytest
from sqlalchemy import delete, select, update

from gripewatch.demo.reviews import CRASH_COMPLAINTS, FEATURES, LOGIN_COMPLAINTS, complaint, ordinary_history
from gripewatch.operations.incidents import acknowledge, list_incidents, silence
from gripewatch.operations.status import status
from models.database import transaction
from models.errors import BadInputError
from models.tables.apps import App, app_named
from models.tables.incidents import Delivery, MonitoringAlert
from models.tables.reviews import StoredReview
from models.tables.scores import Score, Unjudged
from producers.redis_client import redis_client
from tests.pipeline import HOOK, ago, configure, notice_types, notices, push, rows, run, score_all
from workers.alerting import canary
from workers.alerting.digest import digest_if_due
from workers.alerting.monitoring import monitor_app
from workers.alerting.watch import judge, watch_app
from workers.dispatch import dispatch

OPENED, UPDATED, RESOLVED = "incident.opened", "incident.updated", "incident.resolved"


@pytest.fixture(autouse=True)
def _wallet(database):
    configure(features=[FEATURES[0] | {"runbook": "https://wiki.example/login"}, *FEATURES[1:]])
    push(ordinary_history(random.Random(3), ago(minutes=1), days=20, per_day=20))


def burst(count=10, phrases=LOGIN_COMPLAINTS, **age):
    chance = random.Random(str((count, age)))
    push([complaint(chance, ago(**age or {"minutes": 1}), phrases, "5.0") for _ in range(count)])


def watch():
    score_all()
    for app_id in set(rows(select(Unjudged.app_id))):
        watch_app(app_id)


def later(step, **wait):
    now = ago() + timedelta(**wait)
    with transaction() as session:
        step(session, app_named(session, "wallet"), *[now] * (2 if step is judge else 1))


def test_a_page_is_enough_to_decide_on_and_is_updated_when_the_count_doubles():
    burst()
    watch()
    (page,) = [body["data"] for body in notices()]
    assert page["runbooks"] == {"login": "https://wiki.example/login"}
    assert [source["source"] for source in page["sources"]] == ["pushed"]
    assert page["versions"][0]["share_of_complaints"] >= page["versions"][0]["share_of_reviews"]
    burst(2)
    watch()
    assert notice_types() == [OPENED]
    burst(20)
    watch()
    assert notice_types() == [OPENED, UPDATED]


def test_an_acknowledgement_runs_out_and_pages_again():
    burst()
    watch()
    acknowledge(list_incidents("wallet", 1)[0]["id"], timedelta(hours=4))
    later(judge, hours=3)
    assert notice_types() == [OPENED, "incident.acknowledged"]
    later(judge, hours=5)
    later(judge, hours=6)
    assert notice_types()[2:] == ["incident.reminder"]


def test_a_silence_holds_its_feature_back_until_it_runs_out():
    silence("wallet", "login", timedelta(hours=4))
    burst()
    burst(phrases=CRASH_COMPLAINTS, minutes=2)
    watch()
    assert [body["data"]["lead"] for body in notices()] == ["crashes"]
    assert {each["state"] for each in list_incidents("wallet", 5)} == {"open", "silenced"}
    later(judge, hours=5)
    assert [body["data"]["lead"] for body in notices() if body["type"] == OPENED] == ["crashes", "login"]
    with pytest.raises(BadInputError, match="no feature named"):
        silence("wallet", "logn", timedelta(hours=1))


def test_what_was_opened_is_closed_even_under_a_silence():
    burst()
    watch()
    silence("wallet", None, timedelta(days=14))
    later(judge, days=13.99)
    assert notice_types() == [OPENED]
    later(judge, days=14.1)
    assert notice_types() == [OPENED, RESOLVED]
    assert notices()[1]["data"]["ending"] == "unknown"


@pytest.mark.parametrize(("watched_days", "expected"), [(0, []), (10, ["incident.missed"])])
def test_an_old_spike_never_pages_and_is_missed_only_if_we_were_watching(watched_days, expected):
    run(update(App).values(created_at=ago(days=watched_days)))
    burst(days=5)
    watch()
    assert notice_types() == expected
    assert [each["state"] for each in list_incidents("wallet", 5)] == ["not paged"]
    assert status()["apps"][0]["open_incidents"] == 0


def test_a_renamed_feature_keeps_its_incident_and_a_removed_one_does_not_page_again():
    burst()
    watch()
    configure(features=[FEATURES[0] | {"name": "signing in", "was": "login"}, *FEATURES[1:]])
    watch()
    assert [(body["type"], body["data"]["lead"]) for body in notices()] == [(OPENED, "login"), (UPDATED, "signing in")]
    configure(features=FEATURES[1:])
    watch()
    assert notice_types().count(OPENED) == 1
    assert "signing in" not in list_incidents("wallet", 1)[0]["features"] or notice_types()[-1] == RESOLVED


def test_an_app_left_out_is_paused_and_its_incident_closed():
    burst()
    watch()
    before = status()["apps"][0]["reviews"]
    assert "paused" in configure("another")[1]
    assert (notice_types(), notices()[1]["data"]["ending"]) == ([OPENED, RESOLVED], "superseded")
    assert [(app["state"], app["reviews"]) for app in status()["apps"] if app["name"] == "wallet"] == [
        ("paused", before)
    ]


def test_a_rise_too_weak_to_page_goes_to_the_daily_digest():
    for hours in range(12):
        run(update(App).values(digested_at=ago(hours=25)))
        burst(1, hours=23 - 2 * hours)
        watch()
        later(digest_if_due)
        later(digest_if_due)
        if notices():
            break
    assert [(body["type"], body["data"]["features"]) for body in notices()] == [("digest", ["login"])]


def test_failing_reviews_raise_an_alert():
    run(update(Score).values(state="failed", error="choked"))
    later(monitor_app)
    assert "could not be scored: choked" in notices()[0]["data"]["message"]


def test_a_stalled_scorer_raises_an_alert_that_clears():
    run(delete(Unjudged))
    dispatch()
    later(monitor_app, minutes=5)
    assert notice_types() == []
    for _ in range(2):
        later(monitor_app, minutes=11)
    assert "waited for a scorer" in status()["apps"][0]["alerts"][0]
    score_all()
    later(monitor_app)
    assert notice_types() == ["monitoring.raised", "monitoring.cleared"]


def test_a_pushed_feed_goes_stale_by_its_own_rate():
    watch()
    later(monitor_app, hours=13)
    assert notice_types() == []
    later(monitor_app, hours=36)
    assert [body["data"]["key"] for body in notices()] == ["source:pushed"]


def test_a_stuck_outbox_raises_an_alert():
    burst()
    watch()
    run(update(Delivery).values(created_at=ago(minutes=11)))
    later(monitor_app)
    assert rows(select(MonitoringAlert.key)) == ["channel:oncall"]


def test_mending_a_channel_sends_the_page_that_it_refused():
    burst()
    watch()
    run(update(Delivery).values(state="failed", error="HTTP 404"))
    later(monitor_app)
    assert "HTTP 404" in status()["apps"][0]["alerts"][0]
    configure(top={"channels": [HOOK | {"url": HOOK["url"] + "/mended"}]})
    later(monitor_app)
    assert (rows(select(Delivery.state)), status()["apps"][0]["alerts"]) == (["waiting"], [])


def test_a_stalled_detector_raises_an_alert():
    score_all()
    later(monitor_app, minutes=11)
    assert rows(select(MonitoringAlert.key)) == ["detector"]


def test_the_heartbeat_is_pinged_only_while_the_canary_gets_through(receiver):
    configure(top={"heartbeat": {"url": receiver.url}})
    reviews = status()["apps"][0]["reviews"]

    def pings_asked_for():
        redis_client().delete("delivery")
        canary.fly_canary()
        return redis_client().llen("delivery")

    assert (pings_asked_for(), pings_asked_for()) == (0, 0)
    score_all()
    assert pings_asked_for() == 0
    watch()
    assert (pings_asked_for(), pings_asked_for()) == (1, 0)
    run(update(Score).where(Score.state == "waiting").values(state="failed"))
    watch()
    assert pings_asked_for() == 0
    watch()
    assert pings_asked_for() == 1
    assert [(app["name"], app["reviews"]) for app in status()["apps"]] == [("wallet", reviews)]
    assert len(rows(select(StoredReview.id))) == reviews + 1

    canary.ping_heartbeat()
    assert receiver.notices == [{"type": "heartbeat"}]
    with transaction() as session:
        session.add(MonitoringAlert(app_id=app_named(session, "wallet").id, key="channel:oncall", message=""))
    canary.ping_heartbeat()
    assert len(receiver.notices) == 1
