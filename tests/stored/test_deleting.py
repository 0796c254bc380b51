import random
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select, update

from gripewatch.demo.reviews import ordinary_history
from gripewatch.operations.backtests import ask_for_backtest
from gripewatch.operations.corrections import review_number
from gripewatch.operations.deleting import delete_app, delete_review, old_reviews
from gripewatch.operations.importing import app_id_of, import_reviews, push_reviews
from gripewatch.operations.incidents import incident_with_timeline, list_incidents
from gripewatch.operations.status import app_statuses
from models.database import transaction
from models.errors import BadInputError, UnknownAppError
from models.records import FEWEST_DAYS_KEPT, Review, SourceName
from models.tables.apps import App, Channel
from models.tables.incidents import Delivery, InsightJob, MonitoringAlert
from models.tables.reviews import StoredReview
from models.tables.scores import Batch
from models.tables.totals import fold_totals
from producers.intake import Intake, Tally
from producers.records import review_from
from tests.pipeline import HOOK, ago, configure, notice_types, push, rows, run
from tests.stored.support import EARLIER_SECRET, SECRET, assert_counts_are_exact, burst, command, contents, sql
from workers import backtests, batches
from workers.alerting.delivery import deliver
from workers.alerting.monitoring import monitor_app
from workers.alerting.replay import replay_app
from workers.alerting.stored_history import REACH
from workers.alerting.watch import watch_app
from workers.deleting import retention, reviews
from workers.dispatch import dispatch
from workers.insight import explaining
from workers.insight.jobs import explain_next
from workers.tasks import TASKS


def holders_of(words):
    return {table for table, lines in contents().items() if any(words in line for line in lines)}


def delete_secret():
    delete_review("wallet", review_number("wallet", "secret"))


def prune(days):
    (old,) = old_reviews("wallet", days)
    return list(retention.prune(old.app_id, old.horizon))


def imported(records, source=SourceName.PUSHED):
    return import_reviews(app_id_of("wallet"), source, "a", [[review_from(each, timed=True) for each in records]])


def test_no_copy_of_a_deleted_review_is_left(lived_in):
    assert holders_of("Zebulon") == {
        "reviews",
        "other_sightings",
        "corrections",
        "incidents",
        "deliveries",
        "backtests",
    }
    with pytest.raises(BadInputError, match="add --yes"):
        command("delete", "review", "wallet", "secret", "--by-id")
    command("delete", "review", "wallet", "secret", "--by-id", "--yes")
    assert holders_of("Zebulon") == set()
    assert_counts_are_exact()
    incident = incident_with_timeline(list_incidents("wallet", 1)[0]["id"])
    assert len(incident["quotes"]) == 2
    assert incident["insight"]["descriptions"][0]["examples"] == ["Stuck on the sign-in screen."]


def test_it_does_not_come_back_by_any_route(lived_in):
    number = review_number("wallet", "secret")
    (written,) = rows(select(StoredReview.written_at).filter_by(id=number))
    delete_secret()
    now, then = {"created_at": ago().isoformat()}, {"created_at": written.isoformat()}
    assert push([then | {"id": "secret", "text": each} for each in (SECRET, EARLIER_SECRET, "Edited")]) == Tally(
        deleted=3
    )
    assert imported([then | {"id": "7", "text": SECRET.replace(" ", "  ")}]) == Tally(deleted=1)
    assert imported([{"created_at": str(written.date()), "text": SECRET}], SourceName.STEAM) == Tally(deleted=1)
    assert holders_of("Zebulon") == set()
    assert push([now | {"id": "someone else", "text": SECRET}]) == Tally(new=1)
    assert push([then | {"id": "secret", "text": SECRET}], "notes") == Tally(new=1)


def test_one_deleted_good_stands_for_one(lived_in):
    good = {"created_at": str(ago(days=3).date()), "text": "Good"}
    imported([good, good])
    delete_review("wallet", max(rows(select(StoredReview.id))))
    assert imported([good, good, good]) == Tally(new=1, known=1, deleted=1)


def test_work_that_has_read_the_text_does_not_store_it(lived_in, monkeypatch):
    def explain(texts, *_):
        assert SECRET in texts
        delete_secret()
        return {"descriptions": [{"text": "a", "examples": texts}], "intents": {}, "verdict": None}

    def replay(*arguments):
        found = replay_app(*arguments)
        assert SECRET in str(found.incidents)
        explain_next()
        return found

    monkeypatch.setattr(explaining, "explain", explain)
    monkeypatch.setattr(backtests, "replay_app", replay)
    ask_for_backtest("wallet")
    backtests.run_backtest(app_id_of("wallet"))
    assert holders_of("Zebulon") == set()
    assert sql("SELECT count(due_at) FROM backtests") == [(1,)]
    assert rows(select(InsightJob.due_at)) != [None]


@pytest.mark.parametrize("whole_app", [False, True])
def test_a_batch_that_is_being_scored_stores_nothing_of_it(lived_in, monkeypatch, whole_app):
    push([{"id": "secret", "created_at": ago().isoformat(), "text": SECRET + " again"}])
    burst(2)
    dispatch()
    score_texts = batches.score_texts

    def delete_meanwhile(*arguments):
        delete_app("wallet") if whole_app else delete_secret()
        return score_texts(*arguments)

    monkeypatch.setattr(batches, "score_texts", delete_meanwhile)
    batches.score_batch(*rows(select(Batch.id)))
    assert_counts_are_exact()
    assert holders_of("Zebulon") == set()


def test_an_incident_outlasts_all_of_its_reviews(lived_in):
    for number in rows(select(StoredReview.id).where(StoredReview.counted_at > ago(minutes=9))):
        delete_review("wallet", number)
    watch_app(app_id_of("wallet"), True)
    assert incident_with_timeline(list_incidents("wallet", 1)[0]["id"])["observed"] == 0
    assert notice_types().count("incident.opened") == 1


def test_a_deleted_app_closes_what_it_opened_and_leaves_nothing(lived_in, receiver):
    wallet, notes = app_id_of("wallet"), app_statuses("notes")
    run(update(Channel).values(settings=HOOK | {"url": receiver.url}))
    delete_review("wallet", 1)
    prune(80)
    burst(2)
    dispatch()
    with transaction() as session:
        monitor_app(session, session.get_one(App, wallet), ago(hours=-1))
    assert rows(select(MonitoringAlert.key))
    run(update(Delivery).values(state="sent"))
    command("delete", "app", "wallet", "--yes")
    assert app_statuses() == notes
    assert holders_of("Zebulon") == set()
    deliver("oncall")
    assert len(receiver.of_type("incident.resolved")) == 1
    assert receiver.of_type("monitoring.cleared")
    assert_counts_are_exact()
    with pytest.raises(UnknownAppError):
        push_reviews(wallet, [Review("Late", created_at=ago())])

    delete_app("notes")
    run(update(Delivery).values(due_at=ago(days=2), sent_at=ago(days=2)))
    retention.wake_pruning()
    with transaction() as session:
        fold_totals(session)
    left = {table for table, lines in contents().items() if lines}
    assert left == {"alembic_version", "apps", "channels", "quotas", "settings", "sign_ins", "tokens"}
    assert sql("SELECT name FROM apps") == [("(canary)",)]


def test_a_page_that_was_never_sent_is_not_sent_for_a_deleted_app(lived_in):
    run(update(Delivery).values(state="waiting", sent_at=None))
    delete_app("wallet")
    assert rows(select(Delivery.body["type"].astext).filter_by(state="waiting")) == ["incident.resolved"]


def test_pruning_leaves_the_detector_as_it_was_and_the_gap_unknown(lived_in, monkeypatch):
    monkeypatch.setattr(reviews, "DELETED_AT_ONCE", 50)
    monkeypatch.setattr(reviews, "_FOUND_AT_ONCE", 120)
    notes, (old,), before = app_statuses("notes"), old_reviews("wallet", 64), replay_app("wallet", None).pages
    facts, told = list_incidents("wallet", 1)[0], notice_types()
    chunks = prune(64)
    assert (sum(chunks), max(chunks)) == (old.count, 50)
    assert old.count > 120
    assert min(rows(select(StoredReview.counted_at).filter_by(app_id=old.app_id))) >= old.horizon
    assert app_statuses("notes") == notes
    assert_counts_are_exact()

    again = ordinary_history(random.Random(3), ago(minutes=10), days=90, per_day=6)[:100]
    assert push(again) == imported(again) == Tally(deleted=100)
    with transaction() as session:  # as a poll does, whose cursor remembers all that it has read
        Intake(old.app_id, SourceName.PUSHED, "poll").cover(session, ago(days=90), ago())
    assert sql(f"SELECT lower(coverage) FROM sources WHERE app_id = {old.app_id}")[0][0] >= old.horizon
    watch_app(old.app_id, True)
    latest = incident_with_timeline(facts["id"])
    assert (latest["observed"], latest["expected"], notice_types()) == (facts["observed"], facts["expected"], told)
    assert replay_app("wallet", None).pages == before


def test_the_command_asks_first_and_prunes_every_app(lived_in):
    before = contents()
    command("prune", "--keep-days", 70, "--dry-run")
    with pytest.raises(BadInputError, match="add --yes"):
        command("prune", "--keep-days", 70)
    assert contents() == before
    command("prune", "--keep-days", 70, "--yes")
    assert ago(days=70.01) < min(rows(select(StoredReview.counted_at))) < ago(days=68)


def test_pruning_takes_old_quotes_too(lived_in):
    list(retention.prune(app_id_of("wallet"), ago()))
    assert holders_of("Zebulon") == set()


def test_a_spike_that_goes_on_keeps_its_baseline(lived_in):
    onset = ago(days=40)
    sql(f"UPDATE incidents SET spikes = jsonb_set(spikes, '{{0,onset}}', '{int(onset.timestamp())}')")
    assert old_reviews("wallet", 64)[0].horizon < onset - timedelta(days=35)


def test_a_period_that_the_detector_cannot_do_with_is_refused(lived_in):
    assert timedelta(days=FEWEST_DAYS_KEPT) >= REACH
    with pytest.raises(BadInputError, match="at least 64"):
        command("prune", "--keep-days", 63, "--yes")
    with pytest.raises(ValueError, match="keep_days"):
        configure(keep_days=63)


def test_nothing_is_deleted_until_the_config_says_so(lived_in, monkeypatch):
    def oldest_after_a_round():
        retention.wake_pruning()
        return datetime.now(UTC) - min(rows(select(StoredReview.counted_at).filter_by(app_id=app_id_of("wallet"))))

    monkeypatch.setattr("workers.waking.send", lambda task, _, app_id: TASKS[task](app_id))
    assert oldest_after_a_round().days > 85
    configure(keep_days=70)
    configure()
    assert oldest_after_a_round().days > 85
    configure(keep_days=70)
    assert oldest_after_a_round().days in (68, 69)
    assert sql("SELECT due_at > now() + interval '23 hours' FROM retentions") == [(True,)]
