from datetime import timedelta

from gripewatch.operations.deleting import delete_review
from models.tables.reviews import StoredReview
from tests.stores.fakes import FakePlayApi
from workers.deleting.retention import prune


def test_a_poll_neither_brings_a_deleted_review_back_nor_takes_it_for_a_late_one(polling):
    store = polling.watch(FakePlayApi)
    polling.poll()
    polling.now += timedelta(minutes=1)
    review = store.add("Call me on 555 0100")
    polling.poll(minutes=10)
    delete_review("wallet", *polling.stored(StoredReview.id))
    polling.run_for(hours=1)
    store.edit(review, "Call me on 555 0199")
    polling.run_for(minutes=20)
    assert (polling.stored(), polling.health().delay) == ([], timedelta())


def test_a_poll_neither_brings_pruned_reviews_back_nor_vouches_for_their_time(polling):
    store = polling.watch(FakePlayApi)
    store.fill(5, apart=timedelta(days=1))
    polling.poll()
    horizon = polling.now - timedelta(hours=36)
    assert sum(prune(polling.app_id, horizon)) == 3
    polling.poll(days=1)
    assert (len(polling.stored()), polling.coverage()[0][0]) == (2, horizon)
