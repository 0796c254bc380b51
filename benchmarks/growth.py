"""Times each command, endpoint and periodic task with 100,000 and with 1,000,000 stored reviews.

python -m benchmarks.growth [SMALL LARGE]

The app gets 1,000 reviews a day at both sizes, so only its history differs. It is filled as in `benchmarks.pages`.
Commands that read a file and no database are left out.
"""

import json
import random
import subprocess
import sys
import time
from itertools import chain
from statistics import median

import httpx
import yaml
from sqlalchemy import text

from benchmarks import pages
from benchmarks.importing import write_export
from benchmarks.scratch import scratch_servers, sql
from gripewatch.demo.receiver import Receiver
from gripewatch.demo.reviews import ordinary_review
from models.database import transaction
from models.records import ScorerChoice
from models.tables.apps import LabelSet
from tests.pipeline import HOOK, ago, push
from tests.running import PROGRAM, TOKEN
from tests.web.browsing import serving
from workers import rounds
from workers.alerting.delivery import deliver
from workers.alerting.watch import watch_app
from workers.batch_rows import scorer_key
from workers.batches import score_batch
from workers.counting import count
from workers.dispatch import dispatch
from workers.history_queue import queue_history
from workers.insight.jobs import explain_next, wake_insight
from workers.label_sets import sweep_retired
from workers.scoring.loading import loaded_scorer

A_DAY = 1000
_READINGS = """
    INSERT INTO readings SELECT id, :key, (:readings)[1 + id % cardinality(:readings)], 0 FROM reviews; ANALYZE readings
"""
_UNSEND_LAST = "UPDATE deliveries SET state = 'waiting' WHERE id = (SELECT max(id) FROM deliveries)"


def seconds(action, repeats=1, before=lambda: None):
    times = []
    for _ in range(repeats):
        before()
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return median(times)


def change(statement, **parameters):
    with transaction() as session:
        session.execute(text(statement), parameters)


def store_readings():
    """Real ones, of a few of the texts."""
    texts = [each for (each,) in sql("SELECT text FROM reviews WHERE text <> '' ORDER BY id DESC LIMIT 500")]
    with transaction() as session:
        key = scorer_key(session.get_one(LabelSet, 1))
    change(_READINGS, key=key, readings=loaded_scorer(ScorerChoice()).read(texts))


def open_incident():
    """The newest, opened again if the ordinary reviews that the run pushes have ended it."""
    newest = "SELECT id FROM incidents ORDER BY created_at DESC LIMIT 1"
    return sql(f"UPDATE incidents SET resolved_at = NULL WHERE id = ({newest}) RETURNING id")[0][0]


def tasks():
    chance = random.Random(1)

    def arrive():
        push([ordinary_review(chance, ago(minutes=1)) for _ in range(10)], "big")

    def score():
        for (batch_id,) in sql("SELECT id FROM batches"):
            score_batch(batch_id)

    def all_through():
        return arrive(), dispatch(), score()

    for (label_set_id,) in sql("SELECT id FROM label_sets"):
        count(label_set_id)
    yield "tick", seconds(rounds.tick, 9)
    yield "monitor", seconds(rounds.monitor, 9)
    yield (
        "monitor, with a digest",
        seconds(rounds.monitor, 3, lambda: change("UPDATE apps SET digested_at = '2000-1-1'")),
    )
    yield "dispatch", seconds(dispatch, 9, lambda: (score(), arrive()))
    yield "score_batch, ten reviews", seconds(score, 9, lambda: (score(), arrive(), dispatch()))
    yield "watch_app", seconds(lambda: watch_app(1), 9, all_through)
    yield "count", seconds(lambda: count(1), 9, all_through)
    yield "count, with the outlook", seconds(lambda: count(1), 3, lambda: change("DELETE FROM outlooks"))
    deliver("oncall")
    yield "deliver, one notice", seconds(lambda: deliver("oncall"), 3, lambda: change(_UNSEND_LAST))
    yield "explain", seconds(explain_next, 1, lambda: (open_incident(), wake_insight()))
    assert sql("SELECT FROM incidents WHERE insight IS NOT NULL")


def requests(client):
    def timed(method, path, repeats=3, **options):
        def send():
            client.request(method, f"/api/v1{path}", **options).raise_for_status()

        return f"{method} {path}", seconds(send, repeats)

    for path in pages.reads():
        yield f"GET {path}", seconds(lambda path=path: client.get(path), 3)
        assert client.get(path).status_code < 500 or path == "/readyz", path  # no role runs here
    incident, review = open_incident(), sql("SELECT max(id) FROM reviews")[0][0]
    chance, reworded = random.Random(2), [*pages.FEATURES[:-1], pages.FEATURES[-1] | {"definition": "something else"}]
    yield timed("POST", "/apps/big/reviews", 1, json=[ordinary_review(chance, ago(days=1)) for _ in range(1000)])
    yield timed("PUT", f"/apps/big/reviews/{review}/corrections/login", json={"complains": True})
    yield timed("DELETE", f"/apps/big/reviews/{review}/corrections/login")
    yield timed("POST", f"/incidents/{incident}/acknowledge")
    yield timed("PUT", "/apps/big/silence", json={"minutes": 0})
    yield timed("POST", "/apps/big/retry")
    yield timed("POST", "/apps/big/backtest")
    yield timed("POST", "/apps/big/labels/preview", json={"features": reworded})
    yield timed("POST", "/apps/big/labels/discoveries", 1)


def commands(folder, channel):
    def timed(line, repeats=3):
        def run():
            done = subprocess.run([PROGRAM, *line.split()], cwd=folder, capture_output=True, text=True)
            assert done.returncode in (0, 3, 4) or line == "doctor", (line, done.stderr)

        return f"gripewatch {line}", seconds(run, repeats)

    def write_config(features):
        config = {"apps": [{"name": "big", "features": features, "channels": ["oncall"]}], "channels": [channel]}
        (folder / "config.yaml").write_text(yaml.safe_dump(config))

    incident, review = open_incident(), sql("SELECT max(id) FROM reviews")[0][0]
    write_export(folder / "export.csv", 1000)
    write_config(pages.FEATURES)
    for line in (
        *("--help", "status", "doctor", "migrate", "apply config.yaml", "retry big", "token list", "incidents"),
        *(f"incident {incident}", f"acknowledge {incident}", "silence big --for 0m", "suggest big"),
        *("detectability big", "release big 1.50", "labels show big", "labels history big"),
        f"correct big {review} login",
    ):
        yield timed(line)
    for line in (
        *("learn big", "describe --app big 1.50 1.49", "discover --app big", "replay --app big", "report --app big"),
        *(f"resolve {incident}", "import big export.csv", f"delete review big {review} --yes", "backup all.backup"),
    ):
        yield timed(line, 1)
    write_config([each | {"definition": each["definition"] + " at all"} for each in pages.FEATURES])
    yield "gripewatch apply, reworded", timed("apply config.yaml", 1)[1]
    yield "queue_history, one part", seconds(lambda: queue_history(1))
    yield timed("labels roll-back big 1", 1)
    yield "sweep_retired", seconds(sweep_retired)
    yield timed(f"prune --keep-days {sql('SELECT count(*) FROM reviews')[0][0] // A_DAY - 2} --yes", 1)
    yield timed("restore all.backup --replace --yes", 1)
    yield timed("delete app big --yes", 1)


def measure(total):
    with scratch_servers() as folder, Receiver() as receiver:
        pages.fill(total, total // A_DAY)
        channel = HOOK | {"url": receiver.url}
        change("UPDATE channels SET settings = settings || :url", url=json.dumps({"url": receiver.url}))
        store_readings()
        size = sql("SELECT pg_database_size(current_database())")[0][0]
        print(f"{total:,} reviews take {size / 2**20:,.0f} MB", flush=True)
        with serving() as url, httpx.Client(base_url=url, timeout=600) as client:
            client.headers["Authorization"] = f"Bearer {TOKEN}"
            for name, taken in chain(tasks(), requests(client), commands(folder, channel)):
                print(f"{taken:7.3f}  {name}", file=sys.stderr)
                yield name, taken


if __name__ == "__main__":
    large, small = (list(measure(int(total))) for total in reversed(sys.argv[1:] or (100_000, 1_000_000)))
    rows = [(after / before, before, after, name) for (_, before), (name, after) in zip(small, large, strict=True)]
    print("small s   large s  ratio")
    for ratio, before, after, name in sorted(rows, key=lambda row: row[2] - row[1]):
        print(f"{before:7.3f} {after:9.3f} {ratio:6.1f}  {name}")
