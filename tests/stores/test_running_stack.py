"""A polled store, through a whole `gripewatch up`."""

from contextlib import closing
from datetime import timedelta

from tests.stores.fakes import FakePlayApi
from tests.support import wait_until


def test_a_polled_stores_reviews_are_stored_and_scored_and_status_shows_it(stack, receiver, tmp_path):
    with closing(FakePlayApi()) as store:
        store.fill(130, apart=timedelta(hours=1))
        stack.watch("polled", receiver, sources=[store.source(tmp_path)])
        wait_until(lambda: stack.app("polled")["scored"] == 130)
        assert stack.app("polled")["reviews"] == 130
        (line,) = (line for line in stack.run("status").stdout.splitlines() if "google-play-api" in line)
        assert "fresh" in line
        stack.watch("polled", receiver)  # stop polling before the fake goes
