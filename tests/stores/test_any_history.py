"""Under any order of arrivals, edits, failures and restarts, each review ends up stored once, at its latest text."""

import os
import random
from contextlib import suppress
from datetime import timedelta

import pytest

from producers.polling import run
from producers.stores.registry import STORES
from tests.stores.fake_store import Answer, texts
from tests.stores.fakes import FAKES, FakeAppleFeed

FAULTS = ["throttle", "reset", "cut", "empty", "truncate", "repeat", "shuffle", Answer(500), Answer(200, "{")]
SEEDS = int(os.environ.get("GRIPEWATCH_TEST_SEEDS", "1"))


class KilledError(Exception):
    pass


def die(*_):
    raise KilledError


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("kind", FAKES)
def test_each_review_is_stored_once_at_its_latest_text(polling, monkeypatch, kind, seed):
    chance = random.Random(f"{kind.__name__} {seed}")
    monkeypatch.setattr(random, "uniform", chance.uniform)  # the backoff's jitter
    store = polling.watch(kind)
    # Small pages make long walks out of few reviews. The feed's page size is the store's choice.
    scale = 3 if kind is FakeAppleFeed else 1
    if kind is not FakeAppleFeed:
        monkeypatch.setattr(STORES[store.source(polling.folder)["type"]], "page_size", 15)
    history = store.fill(chance.randint(0, 40) * scale, apart=timedelta(minutes=47))

    for step in range(30):
        match chance.choice(["arrive", "arrive late", "edit", "fail", "kill", "lose a message", "stop"]):
            case "arrive":
                for _ in range(chance.randint(1, 8) * scale):
                    store.add(chance.choice([None, "Good"]), ago=store.hold + timedelta(seconds=chance.randint(0, 99)))
            case "arrive late":
                store.add(ago=store.hold + timedelta(minutes=chance.randint(60, 2000)))
            case "edit" if store.reviews:
                store.edit(chance.choice(store.reviews), f"Edited at step {step}")
            case "fail":
                store.fail(chance.choice(FAULTS), times=chance.randint(1, 5), page=chance.choice([None, 1, 2, 2, 3]))
            case "kill":
                with monkeypatch.context() as patch, suppress(KilledError):
                    patch.setattr(run, chance.choice(["covered_periods", "wake_dispatcher"]), die)
                    polling.poll(minutes=5)
            case "lose a message":
                polling.now += timedelta(minutes=5)
                polling.lease()
            case "stop":
                polling.now += timedelta(minutes=chance.randint(10, 120))
        if chance.random() < 0.6:
            polling.poll(minutes=chance.randint(1, 6))
            # Whatever is claimed as wholly fetched, and was there to be seen all along, is stored.
            stored = set(polling.stored())
            for start, end in polling.coverage():
                untouched = (each for each in history if each.text.startswith("Review"))
                assert {each.text for each in untouched if start < each.created < end} <= stored

    store.faults.clear()
    store.add(ago=store.hold - timedelta(days=1))
    polling.poll(days=1)
    polling.run_for(minutes=20)
    assert polling.stored() == texts(store.reviews)
    assert (polling.health().state, polling.health().gaps) == ("fresh", ())
