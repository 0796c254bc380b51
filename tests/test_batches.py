"""Leases, isolation of a bad review, edits and label set changes."""

from contextlib import suppress
from datetime import timedelta

import pytest
from sqlalchemy import func, select, text, update
from sqlalchemy.exc import ProgrammingError

from gripewatch.demo.reviews import FEATURES
from gripewatch.operations.importing import app_id_of
from gripewatch.operations.retrying import retry_failed
from gripewatch.operations.status import status
from models.database import transaction
from models.errors import ModelError
from models.records import ScorerChoice
from models.tables.apps import LabelSet
from models.tables.scores import Batch, Score, StoredComplaint
from producers.redis_client import redis_client
from producers.search_index import index_reviews
from tests.pipeline import ago, configure, push, rows, run, score_all
from workers import batches, history_queue, label_sets
from workers.dispatch import MAX_ATTEMPTS, dispatch

CRASH, LOGIN = "The app crashes as soon as I open it.", "I cannot log in, my password is refused."


@pytest.fixture(autouse=True)
def _wallet(database):
    configure()


@pytest.fixture
def on_read(monkeypatch):
    """Calls a function with the texts whenever the real scorer reads."""
    scorer = batches.loaded_scorer(ScorerChoice())
    read = scorer.read
    return lambda spy: monkeypatch.setattr(scorer, "read", lambda texts: spy(texts) or read(texts))


def reviews(count, text="Nice", **age):
    return [{"text": f"{text} {number}", "created_at": ago(**age)} for number in range(count)]


def counts():
    (app,) = status()["apps"]
    return app["scored"], app["waiting"], app["failed"]


def complaints():
    active = select(StoredComplaint).join(LabelSet, LabelSet.id == StoredComplaint.label_set_id)
    return {each.feature: each.counted_at for each in rows(active.where(LabelSet.state == "active"))}


def expire_leases():
    run(update(Batch).values(lease_until=func.now() - timedelta(seconds=1)))


def test_redis_holds_a_few_messages_however_long_the_backlog_and_live_reviews_have_their_own_queue():
    push(reviews(5000, days=10) + reviews(3, hours=71))
    for _ in range(3):
        dispatch()
        expire_leases()
    assert (redis_client().llen("live"), redis_client().llen("backfill")) == (1, 2)


def test_a_live_batch_is_a_quarter_of_a_backfill_one_at_most():
    push(reviews(1500, CRASH, days=10) + reviews(500, CRASH, hours=1))
    dispatch()
    sizes = select(func.count()).join_from(Batch, Score, Score.batch_id == Batch.id).group_by(Batch.id)
    live, backfill = (max(rows(sizes.where(Batch.queue == queue))) for queue in ("live", "backfill"))
    assert 100 < live <= backfill / 4


def test_a_lost_message_is_sent_again_only_once_its_lease_expires():
    push(reviews(3, hours=1))
    dispatch()
    redis_client().flushall()
    dispatch()
    assert redis_client().llen("live") == 0
    expire_leases()
    dispatch()
    assert redis_client().llen("live") == 1


def test_one_bad_review_is_isolated_and_shown_as_failed(on_read):
    poisoned = []

    def choke(texts):
        if "Poison 0" in texts:
            poisoned.append(len(texts))
            raise ValueError("choked")

    on_read(choke)
    push(reviews(30, hours=1) + reviews(1, "Poison", hours=2) + reviews(30, "Good", hours=3))
    for _ in range(20):
        with suppress(ValueError):
            score_all()
    assert counts() == (60, 0, 1)
    assert (len(poisoned), poisoned[0], poisoned[-1]) == (MAX_ATTEMPTS, 61, 1)
    assert retry_failed("wallet") == (1, 0)
    assert counts() == (60, 1, 0)


def test_a_review_that_kills_the_worker_fails_after_a_bounded_number_of_leases():
    push(reviews(1, hours=1))
    for _ in range(MAX_ATTEMPTS + 1):
        dispatch()
        run(update(Batch).values(started=True))
        expire_leases()
    assert counts() == (0, 0, 1)


def test_a_broken_scorer_is_held_against_no_review(on_read):
    on_read(lambda texts: 1 / 0)
    push(reviews(3, hours=1))
    with pytest.raises(ZeroDivisionError):
        score_all()
    assert (rows(select(Score.attempts)), rows(select(Batch.started))) == ([0, 0, 0], [False])


def test_a_database_fault_is_held_against_no_review():
    push(reviews(3, hours=1))
    run(text("ALTER TABLE readings RENAME TO hidden"))
    try:
        with pytest.raises(ProgrammingError):
            score_all()
    finally:
        run(text("ALTER TABLE hidden RENAME TO readings"))
    expire_leases()
    dispatch()
    assert rows(select(Score.attempts)) == [0, 0, 0]
    assert "readings" in rows(select(Batch.error))[0]


def test_a_pushed_edit_that_tells_no_time_dates_from_its_arrival():
    written = ago(days=20)
    push([{"id": "a", "text": "Lovely", "created_at": written}])
    push([{"id": "a", "text": CRASH, "created_at": written}])
    score_all()
    assert complaints()["crashes"] > ago(hours=1)


def test_reviews_wait_for_a_missing_model(tmp_path):
    configure(scorer={"model": str(tmp_path)})
    push(reviews(3, hours=1))
    with pytest.raises(ModelError):
        score_all()
    assert counts() == (0, 3, 0)
    assert str(tmp_path) in rows(select(Batch.error))[0]
    configure()
    score_all()
    assert counts() == (3, 0, 0)


def test_an_edit_during_scoring_is_never_overwritten_by_the_old_result(on_read):
    written = ago(hours=1)
    push([{"id": "a", "text": CRASH, "created_at": written}])
    on_read(lambda texts: push([{"id": "a", "text": LOGIN, "created_at": written}]) and None)
    score_all()
    assert list(complaints()) == ["login"]


@pytest.mark.parametrize("scored_between", [True, False])
def test_an_edit_adds_a_fresh_complaint_and_cannot_refresh_an_old_one(scored_between):
    written, edited = ago(days=20), ago(hours=1)
    push([{"id": "a", "text": CRASH, "created_at": written}])
    if scored_between:
        score_all()
    push([{"id": "a", "text": f"{CRASH} {LOGIN}", "created_at": written, "updated_at": edited}])
    score_all()
    assert complaints() == {"crashes": written, "login": edited}
    push([{"id": "a", "text": "", "rating": 5, "created_at": written, "updated_at": ago(hours=0)}])
    assert complaints() == {}


def test_the_old_label_set_serves_until_the_new_has_rescored_the_baseline_without_the_encoder(on_read):
    push([{"text": CRASH, "created_at": ago(days=5)}])
    score_all()
    renamed = [
        each | {"name": "crashing", "was": "crashes"} if each["name"] == "crashes" else each for each in FEATURES
    ]
    assert "scored again" in configure(features=renamed)[0]
    assert list(complaints()) == ["crashes"]
    on_read(lambda texts: texts and pytest.fail("read again"))
    score_all()
    assert list(complaints()) == ["crashing"]
    assert "scored again" not in configure(features=renamed[::-1])[0]
    label_sets.sweep_retired()
    assert rows(select(StoredComplaint.feature)) == ["crashing"]


def test_a_new_scorer_version_rescores_history(monkeypatch):
    push([{"text": CRASH, "created_at": ago(days=5)}])
    score_all()
    monkeypatch.setattr(label_sets, "SCORER_VERSION", label_sets.SCORER_VERSION + 1)
    for _ in range(2):
        label_sets.follow_scorer_version()
    assert rows(select(LabelSet.state).order_by(LabelSet.version)) == ["active", "next"]


def test_history_is_queued_in_parts_and_the_new_label_set_waits_for_the_last(monkeypatch):
    monkeypatch.setattr(history_queue, "_AT_ONCE", 2)
    same_time = ago(days=3)
    push(
        [{"id": f"a{n}", "text": CRASH, "created_at": ago(days=n * 50)} for n in range(8)]
        + [{"id": f"b{n}", "text": CRASH, "created_at": same_time} for n in range(5)]
    )
    score_all()
    configure(features=FEATURES[:-1])
    push([{"id": "a7", "text": LOGIN, "created_at": ago(days=350)}])
    for _ in range(3):
        score_all()
        assert rows(select(LabelSet.state).order_by(LabelSet.version)) == ["active", "next"]
        history_queue.queue_history(app_id_of("wallet"))
        if rows(select(LabelSet.unqueued_before)) == [None, None]:
            break
    score_all()
    assert rows(select(LabelSet.state).order_by(LabelSet.version)) == ["retired", "active"]
    assert counts() == (13, 0, 0)


def test_queueing_the_history_of_an_app_that_is_gone_does_nothing():
    history_queue.queue_history(10_000)
    assert redis_client().llen("polling") == 0


def test_a_crashed_batch_is_given_back_without_waiting_for_its_lease():
    push(reviews(3, hours=1))
    dispatch()
    run(update(Batch).values(started=True))
    dispatch()
    assert rows(select(Score.attempts)) == [0, 0, 0]
    dispatch(*rows(select(Batch.id)))
    assert rows(select(Score.attempts)) == [1, 1, 1]


def test_a_label_set_that_is_newer_than_the_statistics_is_not_read_once_for_each_review():
    push(reviews(3000, days=5))
    run(text("ANALYZE"))
    configure("newer")
    push(reviews(3000, days=5), "newer")
    label_set_id, ids = rows(select(func.max(LabelSet.id)))[0], rows(select(Score.review_id))
    fetched = text(
        "SELECT sum(pg_stat_get_xact_tuples_returned(indexrelid)) FROM pg_index WHERE indrelid = 'scores'::regclass"
    )
    with transaction() as session:
        before = session.scalar(fetched)
        index_reviews(session, label_set_id, sorted(ids)[-100:])
        assert session.scalar(fetched) - before < 1000
