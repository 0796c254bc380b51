"""What must hold for each store, against its fake."""

import logging
from datetime import timedelta

import pytest
from sqlalchemy import text

from migrations.upgrade import declared_schema
from models.database import transaction
from models.tables.reviews import StoredReview
from tests.stores.fake_store import Answer, texts
from tests.stores.fakes import FAKES, FakeAppStoreConnect, FakePlayApi, FakeSteam

every_store = pytest.mark.parametrize("kind", FAKES)


def whole_database():
    with transaction() as session:
        tables = (text(f"SELECT t::text FROM {table.name} t") for table in declared_schema().sorted_tables)
        return "\n".join(row for table in tables for row in session.scalars(table))


@every_store
def test_backfill_then_new_late_and_edited_reviews(polling, kind):
    store = polling.watch(kind)
    store.fill(420)
    assert polling.health().state == "waiting"
    polling.poll()
    assert polling.stored() == texts(store.reviews)
    assert polling.stored(StoredReview.created_at) == sorted(each.created for each in store.reviews)
    assert set(polling.stored(StoredReview.rating)) == {None if kind is FakeSteam else 2}
    assert store.author not in whole_database()
    [(start, end)] = polling.coverage()
    assert start <= store.reviews[-1].created < end == polling.health().settled_until

    store.add("Just written", ago=store.hold)
    store.edit(store.reviews[3], "Edited")
    store.requests.clear()
    polling.poll(minutes=5)
    assert polling.stored() == texts(store.reviews)
    assert len(store.requests) == 1

    store.add("Two days late", ago=timedelta(days=2))
    polling.poll(hours=1)
    assert polling.stored() == texts(store.reviews)
    health = polling.health()
    assert (health.state, health.stale, health.gaps, health.last_error) == ("fresh", False, (), None)


@every_store
@pytest.mark.parametrize(
    ("fault", "state"),
    [
        ("throttle", "failed"),
        ("cut", "failed"),
        ("empty", "doubtful"),
        (Answer(200, "<html>Sign in to the network</html>"), "doubtful"),
    ],
    ids=["throttle", "cut", "empty", "html"],
)
def test_a_bad_read_is_named_and_covers_nothing_and_the_next_one_makes_up_for_it(polling, kind, fault, state):
    store = polling.watch(kind)
    store.fill(5, apart=timedelta(hours=12))
    polling.poll()
    before, covered = polling.health(), polling.coverage()
    store.add(ago=store.hold)
    store.fail(fault, times=9)
    polling.poll(minutes=5)
    after = polling.health()
    assert (after.state, after.last_error) == (state, after.message)
    assert (after.last_success, after.settled_until) == (before.last_success, before.settled_until)
    assert polling.coverage() == covered

    store.faults.clear()
    polling.poll(minutes=2)
    assert polling.stored() == texts(store.reviews)
    assert polling.health().state == "fresh"


@every_store
def test_shuffled_pages_and_reviews_of_one_second_are_all_read(polling, kind):
    store = polling.watch(kind)
    store.fill(30)
    store.fill(420, apart=timedelta())
    store.fail("shuffle", times=99)
    polling.poll()
    assert polling.stored() == texts(store.reviews)
    assert polling.health().state == "fresh"


@pytest.mark.parametrize(("kind", "hint"), [(FakePlayApi, "Google refused"), (FakeAppStoreConnect, "Apple refused")])
def test_a_wrong_key_is_explained_and_no_credential_is_logged_or_stored(polling, kind, hint, caplog):
    caplog.set_level(logging.DEBUG)
    store = polling.fake(kind)
    store.fill(3)
    polling.apply(store.source(polling.folder, owner="stranger"))
    polling.poll()
    assert polling.health().state == "failed"
    assert hint in polling.health().message

    polling.apply(store.source(polling.folder))
    polling.poll()
    assert polling.stored() == texts(store.reviews)
    assert hint in caplog.text
    for credential in ("eyJ", "PRIVATE KEY", FakePlayApi.access_token):  # every signed token starts with eyJ
        assert credential not in caplog.text + whole_database()


def test_an_individual_key_needs_no_issuer(polling):
    store = polling.watch(FakeAppStoreConnect, issuer_id=None)
    store.issuer_id = None
    store.add()
    polling.poll()
    assert polling.stored() == texts(store.reviews)


def test_neither_a_link_nor_a_redirect_takes_credentials_to_another_host(polling):
    store, other = polling.watch(FakeAppStoreConnect), polling.fake(FakeAppStoreConnect)
    store.fill(201)
    store.links_lead_to = other.url
    polling.poll()
    assert len(polling.stored()) == 200
    assert "another host" in polling.health().message

    moved = f"{other.url}/v1/apps/1000000001/customerReviews?sort=-createdDate&limit=200"
    store.fail(Answer(307, headers={"Location": moved}))
    polling.poll(minutes=5)
    assert "HTTP 307" in polling.health().message
    assert other.requests == []


def test_a_missing_secret_fails_the_poll_by_name(polling):
    polling.watch(FakePlayApi, key={"env": "GRIPEWATCH_TEST_UNSET"})
    polling.poll()
    assert (polling.health().state, polling.health().message) == (
        "failed",
        "the environment variable GRIPEWATCH_TEST_UNSET is empty or not set",
    )
