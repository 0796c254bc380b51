"""The stores' modules against sample answers that were not made by the fakes."""

import pytest

from benchmarks.shared import SHARED
from models.source_config import SourceConfig
from producers.http import http_client
from producers.stores.client import StoreClient
from producers.stores.errors import DoubtfulError, ThrottledError
from producers.stores.registry import stores_of
from tests.stores.fake_store import Answer
from tests.stores.fakes import FakeAppleFeed, FakeAppStoreConnect, FakePlayApi, FakePlayPages

SAMPLES = SHARED / "data" / "responses"
pytestmark = pytest.mark.skipif(not SAMPLES.is_dir(), reason="../shared/data/responses is absent")


def read(kind, sample, folder, status=200):
    fake = kind()
    fake.fail(Answer(status, (SAMPLES / sample).read_text()), times=2)
    (store,) = stores_of(SourceConfig.model_validate(fake.source(folder)))
    try:
        with http_client() as http:
            return store.page(StoreClient(http), None)
    finally:
        fake.close()


@pytest.mark.parametrize(
    ("kind", "sample", "stars", "lines", "version", "first_time", "more"),
    [
        (FakePlayApi, "a1-play-api-page.json", [1, 2, 5], [1, 2, 1], "3.0.1", 1794153132, True),
        (FakeAppStoreConnect, "a2-app-store-connect-page.json", [1, 5], [3, 2], None, 1794759034, True),
        (FakeAppleFeed, "a3-apple-feed-page.json", [5, 1], [2, 2], "1.8.0", 1789385063, True),
        (FakeAppleFeed, "a3-apple-feed-single-entry.json", [1], [2], "1.8.0", 1789063320, False),
        (FakePlayPages, "a4-play-web-page.txt", [1, 5], [1, 1], "3.0.1", 1794153132, True),
    ],
)
def test_a_page(kind, sample, stars, lines, version, first_time, more, tmp_path):
    page = read(kind, sample, tmp_path)
    assert [each.rating for each in page.reviews] == stars
    assert [len(each.text.splitlines()) for each in page.reviews] == lines  # a title is a line of its own
    assert (page.reviews[0].version, page.reviews[0].created_at.timestamp()) == (version, first_time)
    assert all(each.id for each in page.reviews)
    assert bool(page.next_token) is more


@pytest.mark.parametrize(
    ("kind", "sample"), [(FakePlayApi, "a1-play-api-empty.json"), (FakeAppleFeed, "a3-apple-feed-empty.json")]
)
def test_an_empty_list(kind, sample, tmp_path):
    page = read(kind, sample, tmp_path)
    assert (page.reviews, page.next_token) == ([], None)


def test_errors(tmp_path):
    with pytest.raises(ThrottledError):
        read(FakeAppStoreConnect, "a2-app-store-connect-429.json", tmp_path, 429)
    with pytest.raises(DoubtfulError, match="inside an HTTP 200"):
        read(FakePlayPages, "a4-play-web-error-in-200.txt", tmp_path)
