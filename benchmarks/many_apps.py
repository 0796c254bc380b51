"""Measures what each part costs with 1,000 apps, and what one app at 10,000 reviews a day costs the detector.

python -m benchmarks.many_apps
"""

import random
import subprocess

from benchmarks import pages
from benchmarks.growth import change, seconds
from benchmarks.scratch import scratch_servers, sql
from gripewatch.demo.reviews import ordinary_review
from gripewatch.operations.config import apply_config
from gripewatch.operations.importing import app_id_of
from gripewatch.operations.overview import overview
from gripewatch.web.metrics import metrics_text
from models.config import Config
from tests.pipeline import HOOK, ago, push
from tests.running import PROGRAM
from workers import rounds
from workers.alerting.watch import watch_app
from workers.batches import score_batch
from workers.counting import count
from workers.dispatch import dispatch

APPS, A_DAY, DAYS = 1000, 10_000, 33
IN_FIVE_MINUTES = A_DAY // 288


def show(name, taken):
    print(f"{taken * 1000:9,.0f} ms  {name}", flush=True)


def main():
    chance, names = random.Random(0), ["big", *(f"app-{number}" for number in range(1, APPS))]

    def arrive(name, how_many=IN_FIVE_MINUTES):
        push([ordinary_review(chance, ago(minutes=1)) for _ in range(how_many)], name)

    def score():
        for (batch_id,) in sql("SELECT id FROM batches"):
            score_batch(batch_id)

    def one_poll():
        return arrive("big"), dispatch(), score()

    pages.fill(A_DAY * DAYS, DAYS)
    change("DELETE FROM deliveries; UPDATE incidents SET resolved_at = now()")
    apps = [{"name": name, "features": pages.FEATURES, "channels": ["oncall"]} for name in names]
    config = Config.model_validate({"apps": apps, "channels": [HOOK]})
    show(f"applying a config of {APPS:,} apps", seconds(lambda: apply_config(config)))
    show("intake of one review", seconds(lambda: [arrive(name, 1) for name in names]) / APPS)
    show("dispatch, with every app waiting", seconds(dispatch))
    show("dispatch, with every app's batch sent", seconds(dispatch, 3))
    show("a scorer's first batch for an app", seconds(score) / APPS)
    again = seconds(score, 1, lambda: ([arrive(name, 1) for name in names], dispatch()))
    show("a later batch of one review", again / APPS)
    change("DELETE FROM unjudged; ANALYZE")
    for (label_set_id,) in sql("SELECT id FROM label_sets"):
        count(label_set_id)
    show("tick", seconds(rounds.tick, 5))
    show("monitor", seconds(rounds.monitor, 3))
    show("the overview", seconds(lambda: overview(10), 3))
    show("/metrics", seconds(metrics_text, 3))
    show("gripewatch status", seconds(lambda: subprocess.run([PROGRAM, "status"], capture_output=True, check=True), 3))
    show(f"intake of {IN_FIVE_MINUTES} reviews", seconds(lambda: arrive("big"), 5))
    show("dispatch, with one app waiting", seconds(dispatch, 5, lambda: (score(), arrive("big"))))
    show(f"a pass of the detector at {A_DAY:,} a day", seconds(lambda: watch_app(app_id_of("big")), 5, one_poll))
    show("counting its day again", seconds(lambda: count(1), 5, one_poll))


if __name__ == "__main__":
    with scratch_servers():
        main()
