"""A store's answer past a limit fails the real program's check, within a cap on memory and time."""

import gzip
import json

from tests.limits.capped import capped
from tests.stores.fake_store import Answer
from tests.stores.fakes import FakeSteam


def test_an_answer_past_a_limit_is_refused(tmp_path):
    spaces = gzip.compress(b" " * 100_000_000, 1)
    past = {
        "limit of 20,000,000 bytes": Answer(200, spaces, {"Content-Encoding": "gzip"}),
        "compressed more than": Answer(200, gzip.compress(spaces), {"Content-Encoding": "gzip, gzip"}),
        "limit of 1,000,000 JSON values": Answer(200, "[" + '{"":{}},' * 2_400_000 + "0]"),
        "limit of 200 levels": Answer(200, "[" * 100_000),
    }
    store = FakeSteam()
    for answer in past.values():
        store.fail(answer)
    features = [{"name": "login", "definition": "signing in"}]
    apps = [{"name": f"app {at}", "features": features, "sources": [store.source(tmp_path)]} for at in range(len(past))]
    (config := tmp_path / "config.yaml").write_text(json.dumps({"apps": apps}))
    try:
        report = capped("check", config, expect=1).stdout
    finally:
        store.close()
    assert [message for message in past if message not in report] == []
