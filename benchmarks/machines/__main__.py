"""Scorer workers on other hosts, which have only DATABASE_URL and REDIS_URL. It needs root, and takes ten minutes.

python -m benchmarks.machines [sharing] [scaling]

The hosts have no way out, so this machine's Hugging Face cache stands in for their downloads.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import psutil
from huggingface_hub.constants import HF_HOME

from benchmarks.importing import write_export
from benchmarks.machines import network
from benchmarks.scratch import sql
from benchmarks.tampering import tampered
from gripewatch.operations.corrections import correct, learn_now
from gripewatch.stack.liveness import living_roles
from gripewatch.stack.supervisor import Service, Supervisor
from migrations.upgrade import upgrade
from models.settings import Settings, settings
from tests.labels.support import FEATURES, OTTER
from tests.pipeline import ago, configure, push
from tests.running import PROGRAM, gripewatch
from tests.scoring.support import synthetic_texts
from tests.support import wait_until

WORKERS = 16
SECONDS_A_REVIEW = {"200 reviews a second": 1 / 200, "650 a second, as on two cores": 1 / 650}
WINDOW_SECONDS = 40


@contextmanager
def scorers(folder, how_many, env):
    with Supervisor(Settings(folder / "hosts", None, None)) as hosts:
        hosts.start([network.scorer_on(n, settings().home, env | {"HF_HOME": HF_HOME}) for n in range(how_many)])
        yield {f"h{number}" for number in range(how_many)}


def wait_for_scores(seconds=300):
    unfinished = "SELECT FROM scores WHERE state = 'waiting' UNION SELECT FROM label_sets WHERE state = 'next'"
    wait_until(lambda: not sql(unfinished), seconds)


def impostors_are_refused(folder):
    """By the client that the queues use, too."""
    sending = "from producers.celery_app import celery_app as app; app().connection().ensure_connection(max_retries=0)"
    clients = {
        "DATABASE_URL": ["from models.database import engine; engine().connect()"],
        "REDIS_URL": ["from producers.redis_client import redis_client; redis_client().ping()", sending],
    }
    network.make_certificate(folder, "other")
    for variable, programs in clients.items():
        url = os.environ[variable]
        urls = {
            "right": url,
            "wrong password": url.replace(urlsplit(url).password, "wrong"),
            "unknown certificate": url.replace("server.crt", "other.crt"),
            "another host's certificate": url.replace(network.HUB, network.HUB_BY_ANOTHER_NAME),
        }
        for name, tried in urls.items():
            for program in programs:
                env = os.environ | {variable: tried}
                done = subprocess.run([sys.executable, "-c", program], env=env, capture_output=True)
                assert (done.returncode == 0) == (name == "right"), (variable, name, program, done.stderr[-400:])
    print("a wrong password, an unknown certificate and another host's certificate are each refused", flush=True)


def lessons_reach_other_hosts(folder):
    """With the real model. The hub runs no scorer."""
    configure(features=FEATURES)
    found = "SELECT FROM complaints JOIN reviews ON id = review_id WHERE feature = 'Project Otter' AND text = :text"
    with scorers(folder, 2, {}) as hosts:
        push([{"text": text, "rating": 1, "created_at": ago(hours=1)} for text in [*OTTER, *synthetic_texts(100)]])
        wait_for_scores()
        assert not any(sql(found, text=text) for text in OTTER[-3:])
        for text in OTTER[:-3]:
            correct("wallet", sql("SELECT id FROM reviews WHERE text = :text", text=text)[0][0], "Project Otter", True)
        print(learn_now("wallet"))
        wait_for_scores()
        assert all(sql(found, text=text) for text in OTTER[-3:])
        assert {host for host, _ in living_roles()["scorer"]} == hosts
        print("other hosts score with what was learned on the hub", flush=True)


def a_silent_cut_heals(folder):
    """A cable is pulled in the middle of a batch: no packet tells either end."""
    with scorers(folder, 1, tampered(seconds_a_review=0.01)):
        push([{"text": f"Review {number}", "created_at": ago(hours=1)} for number in range(500)])
        wait_until(lambda: sql("SELECT FROM batches WHERE started"))
        network.sh("ip link set v0 nomaster")
        time.sleep(60)
        network.sh("ip link set v0 master hub")
        start = time.monotonic()
        wait_for_scores()
        assert not sql("SELECT FROM scores WHERE state <> 'scored'")
        print(f"after a silent cut of a minute, all was scored in {time.monotonic() - start:.0f} s", flush=True)


def rate(folder, workers, seconds_a_review):
    """The slope of the running total, which the size of a batch does not blur."""
    with scorers(folder, workers, tampered(seconds_a_review=seconds_a_review)) as hosts:
        started = f"SELECT FROM batches WHERE started HAVING count(*) >= {len(hosts) * 3 // 4 or 1}"
        wait_until(lambda: {host for host, _ in living_roles()["scorer"]} >= hosts and sql(started), 300)
        time.sleep(8)
        psutil.cpu_percent()
        totals = []
        for _ in range(WINDOW_SECONDS * 5):
            totals.append(
                (time.monotonic(), int(sql("SELECT sum(amount) FROM totals WHERE kind = 'scored'")[0][0] or 0))
            )
            time.sleep(0.2)
        assert sql("SELECT FROM scores WHERE state = 'waiting' AND batch_id IS NULL LIMIT 1"), "the work ran out"
        busy = psutil.cpu_percent()
    return np.polyfit(*zip(*totals, strict=True), 1)[0], busy


def scaling(folder):
    configure()
    write_export(folder / "export.csv", 900_000)
    gripewatch("import", "wallet", folder / "export.csv")
    for name, seconds in SECONDS_A_REVIEW.items():
        (one, _), (many, busy) = rate(folder, 1, seconds), rate(folder, WORKERS, seconds)
        print(
            f"workers that do {name}: one {one:,.0f}, {WORKERS} {many:,.0f}, {many / one:.1f} times;"
            f" this machine's cores were {busy:.0f}% busy",
            flush=True,
        )


def main(parts):
    network.enter_a_network_of_our_own()
    for number in range(WORKERS):
        network.add_host(number)
    with tempfile.TemporaryDirectory() as name, network.hub(folder := Path(name)) as hub:
        upgrade()
        hub.start([Service(role, role, [PROGRAM, "run", role]) for role in ("alerting", "polling", "beat")])
        if "sharing" in parts:
            for check in impostors_are_refused, lessons_reach_other_hosts, a_silent_cut_heals:
                check(folder)
        if "scaling" in parts:
            scaling(folder)


if __name__ == "__main__":
    main(sys.argv[1:] or ["sharing", "scaling"])
