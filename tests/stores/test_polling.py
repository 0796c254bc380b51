"""Leases, quotas, turns and coverage."""

from datetime import timedelta

import pytest
from sqlalchemy import text, update

from models.database import transaction
from models.tables.apps import App
from models.tables.reviews import StoredReview
from producers.polling import run
from producers.polling.run import run_poll
from producers.stores import client
from producers.stores.google_play_api import GooglePlayApi
from tests.stores.fake_store import Answer, texts
from tests.stores.fakes import FakeAppleFeed, FakeAppStoreConnect, FakePlayApi, FakeSteam

DAY, HOUR, MINUTE = timedelta(days=1), timedelta(hours=1), timedelta(minutes=1)


def test_a_lost_message_is_sent_again_after_a_minute_and_a_repeated_one_does_nothing(polling):
    store = polling.watch(FakePlayApi)
    (poll_id,) = polling.lease()
    polling.now += timedelta(seconds=59)
    assert polling.lease() == []
    polling.now += timedelta(seconds=1)
    assert polling.lease() == [poll_id]
    store.on_request = lambda: run_poll(poll_id)
    run_poll(poll_id)
    run_poll(poll_id)
    assert len(store.requests) == 1


def test_a_worker_that_outlives_its_lease_writes_nothing(polling):
    store = polling.watch(FakePlayApi)
    store.add()

    def stall():
        polling.now += 2 * MINUTE
        polling.lease()

    store.on_request = stall
    run_poll(*polling.lease())
    assert (polling.stored(), polling.health().last_success) == ([], None)


def test_reviews_and_cursor_commit_together(polling, monkeypatch):
    store = polling.watch(FakePlayApi)
    store.fill(5)
    with monkeypatch.context() as patch:
        patch.setattr(run, "covered_periods", lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            polling.poll()
    assert (polling.stored(), polling.health().last_success) == ([], None)
    polling.poll(minutes=1)
    assert polling.stored() == texts(store.reviews)


def test_no_transaction_is_open_during_a_request(polling):
    store, open_transactions = polling.watch(FakePlayApi), []
    store.fill(150)

    def count():
        with transaction() as session:
            idle = text("SELECT count(*) FROM pg_stat_activity WHERE state = 'idle in transaction'")
            open_transactions.append(session.scalar(idle))

    store.on_request = count
    polling.poll()
    assert open_transactions == [0, 0]


def test_a_long_backfill_goes_in_turns_within_the_quota_and_never_delays_the_newest_page(polling, monkeypatch):
    monkeypatch.setattr(GooglePlayApi, "page_size", 3)
    store = polling.watch(FakePlayApi)
    store.fill(360, apart=25 * MINUTE)
    run_poll(*polling.lease())
    assert (len(store.requests), polling.health().backfilling) == (run.PAGES_IN_A_TURN, True)
    polling.poll()
    assert len(store.requests) == 108  # the backfill's share
    for minutes in range(5, 30, 5):
        polling.now += 5 * MINUTE
        new = store.add(f"After {minutes} minutes")
        polling.poll()
        assert new.text in polling.stored()
    assert len(store.requests) <= 180
    polling.poll(minutes=40)
    assert (polling.stored(), polling.health().backfilling) == (texts(store.reviews), False)


def test_an_expired_token_starts_the_backfill_over(polling):
    store = polling.watch(FakeSteam)
    store.fill(250)
    store.fail(Answer(400), times=4, page=3)
    polling.run_for(minutes=10)
    assert (polling.stored(), polling.health().state) == (texts(store.reviews), "fresh")


def test_nothing_is_settled_past_a_gap_that_is_being_filled(polling):
    store = polling.watch(FakeSteam)
    store.fill(5)
    polling.poll()
    stopped = polling.now
    polling.now += DAY
    store.fill(250, apart=5 * MINUTE)
    store.fail(Answer(500), times=99, page=2)
    polling.run_for(minutes=6)
    assert polling.health().gaps[0][0] == stopped
    assert polling.health().settled_until < stopped
    store.faults.clear()
    polling.run_for(minutes=10)
    assert (polling.stored(), polling.health().gaps) == (texts(store.reviews), ())
    assert polling.health().settled_until > stopped + 22 * HOUR


def test_an_edit_that_keeps_its_old_date_is_found_within_a_day(polling):
    store = polling.watch(FakeAppStoreConnect)
    store.fill(450, apart=HOUR)
    polling.poll()
    store.edit(store.reviews[-1], "Edited")
    polling.poll(days=1)
    assert polling.stored() == texts(store.reviews)


def test_a_time_in_the_future_moves_no_cursor(polling):
    store = polling.watch(FakePlayApi)
    for _ in range(3):
        store.add(ago=-30 * DAY)
    store.add()
    polling.poll()
    del store.reviews[:3]
    polling.poll(minutes=5)
    assert (len(polling.stored()), polling.health().state) == (4, "fresh")
    assert polling.coverage()[-1][1] < polling.now


def test_downtime_is_neither_the_stores_delay_nor_at_once_an_alert(polling):
    store = polling.watch(FakePlayApi)
    polling.poll()
    polling.now += DAY
    store.add(ago=20 * HOUR)
    (poll_id,) = polling.lease()
    assert not polling.health().stale
    run_poll(poll_id)
    assert polling.health().delay == timedelta()


def test_one_unreadable_review_is_reported_and_stops_nothing(polling):
    store = polling.watch(FakePlayApi)
    good = store.fill(3)
    store.add(rating=9)
    polling.poll()
    assert (polling.stored(), polling.health().state) == (texts(good), "fresh")
    assert "1 of a page's reviews could not be read (rating:" in polling.health().last_error


@pytest.mark.parametrize(("limit", "cause"), [("MAX_ANSWER_BYTES", "bytes"), ("MAX_ANSWER_SECONDS", "took over")])
def test_an_answer_is_bounded(polling, monkeypatch, limit, cause):
    polling.watch(FakeSteam)
    monkeypatch.setattr(client, limit, -1)
    polling.poll()
    assert cause in polling.health().message


def test_a_store_that_hangs_leaves_workers_for_the_others(polling):
    feed, steam = polling.fake(FakeAppleFeed), polling.fake(FakeSteam)
    steam.add()
    storefronts = {"storefronts": "us gb de fr it es nl se no dk"}
    polling.apply(feed.source(polling.folder) | storefronts, steam.source(polling.folder))
    *hanging, last = polling.lease()
    run_poll(last)
    assert (len(hanging), polling.lease(), polling.stored()) == (3, [], texts(steam.reviews))


def test_applying_again_keeps_cursors_and_stops_what_was_removed_or_paused(polling):
    store = polling.watch(FakeAppleFeed, storefronts=["us", "gb"])
    store.fill(120, part="us")
    store.fill(3, part="gb")
    polling.poll()
    store.requests.clear()
    polling.apply(store.source(polling.folder) | {"app": "https://apps.apple.com/us/app/wallet/id1000000001"})
    polling.poll()
    polling.poll(minutes=5)
    with transaction() as session:
        session.execute(update(App).values(paused=True))
    polling.poll(minutes=5)
    assert [request[1:] for request in store.requests] == [("us", 0)]
    assert polling.stored() == texts(store.reviews)


def test_a_period_is_covered_only_where_every_storefront_with_reviews_reaches(polling):
    store = polling.watch(FakeAppleFeed, storefronts=["us", "gb", "de"])
    busy = store.fill(510, part="us")
    store.fill(5, apart=100 * DAY, part="gb")
    polling.poll()
    assert polling.coverage() == []  # the empty storefront may be a fault
    polling.run_for(minutes=15)
    assert polling.coverage()[0][0] == busy[499].created
    assert {each.state for each in polling.all_health()} == {"fresh"}


def test_a_storefront_that_stays_broken_does_not_keep_the_others_from_a_baseline(polling):
    store = polling.watch(FakeAppleFeed, storefronts=["us", "gb"])
    working = store.fill(5, apart=DAY, part="us")
    store.on_request = lambda: store.requests[-1][1] == "gb" and store.fail(Answer(500))
    polling.poll()
    assert polling.coverage() == []
    polling.poll(hours=7)
    assert polling.coverage()[0][0] == working[-1].created


def test_a_feed_that_never_shows_a_review_is_doubtful_and_does_not_hold_back_the_api(polling):
    feed, api = polling.fake(FakeAppleFeed), polling.fake(FakeAppStoreConnect)
    api.fill(5, apart=DAY)
    polling.apply(feed.source(polling.folder), api.source(polling.folder))
    polling.poll()
    assert polling.coverage()[0][0] == api.reviews[-1].created
    polling.poll(minutes=31)
    assert [(each.state, each.stale) for each in polling.all_health()] == [("fresh", False), ("doubtful", True)]


def test_an_empty_feed_page_is_tried_under_its_other_spelling_then_later(polling):
    store = polling.watch(FakeAppleFeed)
    store.fill(170)
    store.fail("empty", times=1, page=2)
    store.fail("empty", times=2, page=3)
    polling.poll()
    assert (len(polling.stored()), polling.health().state) == (100, "doubtful")
    polling.poll(minutes=1)
    assert polling.stored() == texts(store.reviews)


def test_a_review_that_the_api_and_the_feed_both_show_counts_once(polling):
    feed, api = polling.fake(FakeAppleFeed), polling.fake(FakeAppStoreConnect)
    feed.add("Good", title="Wallet", version="4.2")
    api.add("Good", title="Wallet")
    polling.apply(feed.source(polling.folder), api.source(polling.folder))
    polling.poll()
    assert (polling.stored(), polling.stored(StoredReview.version)) == (["Wallet\nGood"], ["4.2"])


def test_a_storefront_that_died_out_is_quiet_not_frozen(polling):
    polling.watch(FakeAppleFeed).fill(30, apart=DAY)
    polling.poll(days=400)
    assert polling.health().state == "fresh"
