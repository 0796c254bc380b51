"""The insight that follows a page."""

import json
import random
from collections import Counter
from datetime import timedelta

import pytest
from sqlalchemy import func, select, update

from gripewatch.demo.reviews import CRASH_COMPLAINTS, complaint, ordinary_history
from gripewatch.operations.describing import Period, stored_parts
from gripewatch.operations.incidents import silence
from models.database import transaction
from models.errors import BadInputError
from models.records import Intent
from models.tables.apps import app_named
from models.tables.incidents import InsightJob, StoredIncident
from producers.celery_app import Queue
from producers.redis_client import redis_client
from tests.channels.samples import MARKUP, facts
from tests.insight.samples import CODE_COMPLAINTS
from tests.pipeline import ago, configure, notice_types, notices, push, rows, run, score_all
from tests.running import in_process
from tests.support import wait_until
from workers.alerting.announcing import resolve
from workers.alerting.channels.wording import defuse, wording
from workers.alerting.notices import Notice, NoticeType
from workers.alerting.outbox import notice_body
from workers.alerting.spikes import Ending
from workers.alerting.watch import watch_app
from workers.insight.explaining import verdict
from workers.insight.jobs import explain_next, wake_insight

OPENED, UPDATED, RESOLVED = "incident.opened", "incident.updated", "incident.resolved"
DESCRIBED = {"text": "The app crashes", "rate": 0.9, "baseline_rate": 0.05, "p_value": 1e-6, "examples": []}
INSIGHT = {"descriptions": [DESCRIBED], "intents": {"bug": 9, "other": 1}, "verdict": "defect", "remark": None}


def history():
    return ordinary_history(random.Random(3), ago(minutes=10), days=14, per_day=15)


def burst(count, phrases=CRASH_COMPLAINTS):
    chance = random.Random(count)
    return [complaint(chance, ago(minutes=1), phrases, "5.0") for _ in range(count)]


def watch():
    score_all()
    with transaction() as session:
        app_id = app_named(session, "wallet").id
    watch_app(app_id, True)


def work():
    wake_insight()
    explain_next()
    watch()


@pytest.fixture
def paged(database):
    configure()
    push(history() + burst(5))
    watch()
    assert notice_types() == [OPENED]


def test_a_running_stack_follows_its_page_with_what_broke(stack, receiver):
    stack.watch("explained", receiver, insight=True)
    stack.post("explained", history() + burst(16, CODE_COMPLAINTS))
    told = wait_until(lambda: [each for each in receiver.of_type(UPDATED) if each.get("descriptions")], 300)[0]
    assert next(each["type"] for each in receiver.notices if each["data"]["app"] == "explained") == OPENED
    assert "code" in told["descriptions"][0]["text"]
    assert told["verdict"] == "defect"
    compared = json.loads(in_process("describe", "--app", "explained", "5.0", "4.1.0", "--json", env=stack.env).stdout)
    assert "code" in compared["descriptions"][0]["text"]


def test_it_is_told_once_and_worked_out_again_when_the_incident_has_grown(paged):
    work()
    work()
    assert notice_types() == [OPENED, UPDATED]
    assert (notices()[-1]["data"]["verdict"], notices()[-1]["data"]["descriptions"]) == ("defect", [])
    assert rows(select(StoredIncident.insight))[0]["remark"].startswith("Too few reviews")
    push(burst(15))
    watch()
    work()
    work()
    assert notice_types() == [OPENED, UPDATED, UPDATED, UPDATED]
    assert "crash" in notices()[-1]["data"]["descriptions"][0]["text"]
    assert rows(select(InsightJob.due_at)) == [None]


def test_it_breaks_no_silence(paged):
    silence("wallet", "crashes", timedelta(hours=1))
    run(update(StoredIncident).values(insight=INSIGHT))
    watch()
    assert notice_types() == [OPENED]


def test_it_follows_no_resolution(paged):
    with transaction() as session:
        resolve(session, app_named(session, "wallet"), session.scalar(select(StoredIncident)), Ending.NORMAL, ago())
    run(update(StoredIncident).values(insight=INSIGHT))
    watch()
    assert notice_types() == [OPENED, RESOLVED]


def test_one_message_waits_and_a_lost_one_is_sent_again(paged):
    for _ in range(2):
        redis_client().flushall()
        for _ in range(3):
            wake_insight()
        assert redis_client().llen(Queue.INSIGHT) == 1


def test_a_missing_model_is_named_tried_three_times_and_harms_nothing(paged, caplog):
    configure(top={"insight": {"intents": {"model": "/no/such/model"}}})
    for _ in range(5):
        work()
        run(update(InsightJob).where(InsightJob.due_at.is_not(None)).values(due_at=func.now()))
    assert caplog.text.count("Cannot load the model /no/such/model") == 3
    assert "/no/such/model" in rows(select(StoredIncident.insight))[0]["remark"]
    assert notice_types() == [OPENED]


def test_a_worker_that_keeps_dying_is_given_up_on(paged):
    wake_insight()
    run(update(InsightJob).values(attempts=3))
    work()
    work()
    assert rows(select(InsightJob.due_at)) == [None]
    assert "worker failed" in rows(select(StoredIncident.insight))[0]["remark"]


def test_it_can_be_switched_off(paged):
    configure(top={"insight": {"enabled": False}})
    wake_insight()
    assert rows(select(InsightJob)) == []


def test_parts_of_a_stored_app(paged):
    recent, earlier, _ = stored_parts("wallet", Period(ago(minutes=5), None), Period(None, None))
    assert (len(recent), len(earlier)) == (5, len(history()))
    with pytest.raises(BadInputError, match=r"version '9' \(its newest versions: 5.0, "):
        stored_parts("wallet", "9", "5.0")


def test_a_description_is_defused_like_a_quote():
    told = facts(**INSIGHT | {"descriptions": [DESCRIBED | {"text": MARKUP}]})
    lines = dict(wording(Notice("", notice_body("wallet", NoticeType.UPDATED, 1, told, ago())), defuse).details)
    assert lines["Kind"] == "a defect"
    assert lines["What reviews say"].endswith("Heading (90%, usually 5%)")
    assert not set("<>@*`[\n") & set(lines["What reviews say"])


@pytest.mark.parametrize(
    ("reviews", "intents", "expected"),
    [
        (CRASH_COMPLAINTS, {Intent.BUG: 5}, "defect"),
        (["Far too many ads", "The new colours are ugly", "Too expensive now"], {Intent.OTHER: 3}, "dislike"),
        (["Keeps crashing", "It will not open", "Too expensive now"], {Intent.BUG: 1, Intent.OTHER: 2}, "mixed"),
        (["Impossible de lancer l'appli", "La aplicación se cierra al abrirla"], {}, "defect"),
        ([], {}, None),
    ],
)
def test_the_verdict(reviews, intents, expected):
    assert verdict(reviews, Counter(intents)) == expected
