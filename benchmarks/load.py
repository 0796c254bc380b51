"""Holds the running stack under load: HTTP intake, then live reviews during the backfill of a million, then rest.

python -m benchmarks.load [--rows 1000000] [--minutes 30] [--no-intake]
"""

import argparse
import json
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count, product

import httpx
import numpy as np
import psutil
import yaml

from benchmarks.importing import write_export
from benchmarks.scratch import scratch_stack, sql
from benchmarks.shared import STREAMS
from benchmarks.usage import idle_shares, sizes
from gripewatch.demo.receiver import Receiver
from gripewatch.demo.reviews import ordinary_review
from gripewatch.stack.process_file import recorded_processes
from models.settings import settings
from producers.redis_client import redis_client
from tests.pipeline import ago
from tests.running import PROGRAM, TOKEN
from tests.support import wait_until

FEATURES = yaml.safe_load((STREAMS / "teams-ios" / "features.yaml").read_text())["features"]
PUSHED, NEIGHBOURS_ROWS, LIVE_EVERY_SECONDS = 30_000, 10_000, 0.5
_READ = "/", "/apps/big", "/apps/big/reviews?q=crash", "/metrics"
_SCORED_AT = """
    SELECT external_id, date_part('epoch', scored_at) FROM reviews JOIN scores ON review_id = id
    WHERE external_id = ANY(:ids)
"""
_SPAN = """
    SELECT count(*), date_part('epoch', max(scored_at) - min(arrived_at)) FROM reviews JOIN scores ON review_id = id
    WHERE app_id = (SELECT id FROM apps WHERE name = 'neighbour') AND state = 'scored'
"""


def watch(stack, receiver, *names):
    apps = [{"name": name, "features": FEATURES, "channels": ["oncall"]} for name in names]
    stack.apply({"apps": apps, "channels": [{"name": "oncall", "type": "webhook", "url": receiver.url}]})


def intake_rate(client, chance, size):
    """One client, one request after another, while the scorer works on what has come."""
    bodies = [
        json.dumps([ordinary_review(chance, ago(hours=chance.uniform(0, 48))) for _ in range(size)])
        for _ in range(PUSHED // size)
    ]
    start = time.perf_counter()
    for body in bodies:
        client.post("/api/v1/apps/pushed/reviews", content=body).raise_for_status()
    return PUSHED / (time.perf_counter() - start)


def memory():
    """Proportional sizes in MB, by process, and what Redis holds."""
    by_name = {each.name: sizes(each.process)[0] for each in recorded_processes(settings())}
    return by_name | {"all": sum(by_name.values()), "in Redis": redis_client().info("memory")["used_memory"] / 2**20}


def backfill(stack, client, chance, rows, minutes):
    """Live reviews go to the importing app and to another in turn, and someone reads the pages."""
    write_export(big := stack.folder / "big.csv", rows)
    write_export(small := stack.folder / "small.csv", NEIGHBOURS_ROWS)
    imports = [subprocess.Popen([PROGRAM, "import", "big", big])]
    start, sent, samples, answers, reads = time.time(), {}, [], [], []
    senders = ThreadPoolExecutor(20)  # one review does not wait for the answer to another
    for turn in count():
        due = start + turn * LIVE_EVERY_SECONDS
        time.sleep(max(due - time.time(), 0))
        if due - start >= 60 * len(samples) + 60:
            samples.append(memory())
            print(len(samples), {name: round(size) for name, size in samples[-1].items()}, flush=True)
            reads += [senders.submit(client.get, path) for path in _READ]
        if len(samples) == minutes:
            break
        if len(imports) == 1 and imports[0].poll() is not None:
            print(f"the import took {time.time() - start:.0f} s", flush=True)
            imports.append(subprocess.Popen([PROGRAM, "import", "neighbour", small]))
        app, review = ("big", "other")[turn % 2], ordinary_review(chance, ago())
        review["text"] += f" No. {turn}"  # or it may be taken for one of the file's
        sent[review["id"]] = app, due  # from when it should have been sent, so that a slow answer hides nothing
        answers.append(senders.submit(client.post, f"/api/v1/apps/{app}/reviews", json=[review]))
    assert {each.result().status_code for each in answers} == {202}
    assert {each.result().status_code for each in reads} == {200}
    assert [each.wait() for each in imports] == [0, 0]
    return sent


def report(stack, sent):
    scored_at = wait_until(lambda: all((at := dict(sql(_SCORED_AT, ids=list(sent)))).values()) and at)
    start = min(due for _, due in sent.values())
    for name, (period, end) in product(
        ("big", "other"), {"first minute": start + 60, "whole run": time.time()}.items()
    ):
        waits = [scored_at[key] - due for key, (app, due) in sent.items() if app == name and due < end]
        print(
            "live reviews of {}, in the {}: median {:.1f} s, p95 {:.1f} s, p99 {:.1f} s, longest {:.1f} s".format(
                name, period, *np.percentile(waits, [50, 95, 99, 100])
            )
        )
    print("the neighbour's import: {:,} scored in {:.0f} s".format(*sql(_SPAN)[0]))
    print("the backfill: {scored:,} scored, {waiting:,} waiting, {failed} failed".format(**stack.app("big")))
    print(f"Redis held at most {redis_client().info('memory')['used_memory_peak'] / 2**20:.1f} MB")
    print(f"pages: {len(sql('SELECT FROM incidents WHERE paged_at IS NOT NULL'))}")


def main(stack, receiver, rows, minutes, no_intake):
    chance = random.Random(1)
    with httpx.Client(base_url=stack.url, headers={"Authorization": f"Bearer {TOKEN}"}, timeout=60) as client:
        watch(stack, receiver, "pushed")
        for size in () if no_intake else (100, 1000, 10_000):
            print(f"HTTP intake in batches of {size:,}: {intake_rate(client, chance, size):,.0f} a second", flush=True)
        watch(stack, receiver, "big", "other", "neighbour")  # which pauses the first
        report(stack, backfill(stack, client, chance, rows, minutes))
    if not stack.app("big")["waiting"]:
        time.sleep(120)  # for autovacuum
        print(f"idle: {sum(idle_shares(psutil.Process(stack.process.pid)).values()):.1%} of a core")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--minutes", type=int, default=30)
    parser.add_argument("--no-intake", action="store_true", help="leave out the timing of HTTP intake")
    with scratch_stack() as running, Receiver() as listening:
        main(running, listening, **vars(parser.parse_args()))
