"""Times one detector pass over 100 apps of 50 features, and `replay` of `gmail-ios` outside the scorer.

python -m benchmarks.detector.speed [--per-day 23]
"""

import argparse
import time

from sqlalchemy import text

from benchmarks.detector.real_streams import real_stream
from benchmarks.detector.simulation import START, ordinary_stream
from benchmarks.scratch import scratch_servers
from benchmarks.shared import STREAMS
from gripewatch.operations.importing import app_id_of
from gripewatch.operations.scoring import findings_for
from models.bulk import copy_rows
from models.database import transaction
from models.records import DEFAULT_FALSE_PAGES_PER_MONTH, ScorerChoice
from models.tables.apps import label_sets_in_use
from models.tables.scores import StoredComplaint, Unjudged
from tests.pipeline import ago, configure, push, run
from workers.alerting.periods import DAY, moment, seconds
from workers.alerting.replay import replay
from workers.alerting.watch import watch_app
from workers.scoring.loading import load_scorer

APPS, FEATURES, DAYS = 100, 50, 40


def store_app(number, per_day):
    """Simulated complaints, written straight to the tables: the scorer is no part of this."""
    stream, name = ordinary_stream(number, DAYS, per_day, FEATURES), f"app {number}"
    shift = seconds(ago()) - START - DAYS * DAY
    configure(name, features=[{"name": feature, "definition": feature} for feature in stream.features])
    push(
        [
            {"id": each[0], "text": "Text", "created_at": moment(each[1] + shift), "version": each[6]}
            for each in stream.reviews
        ],
        name,
    )
    with transaction() as session:
        app_id = app_id_of(name)
        label_set = label_sets_in_use(session, app_id)[0].id
        first = session.scalar(text("SELECT min(id) FROM reviews WHERE app_id = :app"), {"app": app_id})
        complaints = [
            (first + review, label_set, feature, moment(at + shift), 1.0, 0, 4)
            for review, at, feature, _ in stream.complaints
        ]
        copy_rows(session, StoredComplaint, StoredComplaint.__table__.c.keys(), complaints)
    return app_id


def live_pass(per_day):
    with scratch_servers():
        app_ids = [store_app(number, per_day) for number in range(APPS)]
        run(text("UPDATE scores SET state = 'scored', language = 'en'; UPDATE apps SET paused = false"))
        run(text("DELETE FROM unjudged; ANALYZE"))
        for age, label in ({"hours": 1}, "the last hour's"), ({"hours": 24}, "the last day's"):
            with transaction() as session:
                session.add_all(Unjudged(app_id=app_id, since=ago(**age)) for app_id in app_ids)
            start = time.perf_counter()
            for app_id in app_ids:
                watch_app(app_id)
            took = time.perf_counter() - start
            print(f"{APPS} apps of {per_day} reviews a day, judging {label} reviews, Postgres included: {took:.2f} s")


def replay_outside_scorer():
    scorer, in_scorer = load_scorer(ScorerChoice()), []

    def score(reviews, features):
        start = time.perf_counter()
        findings = findings_for(scorer, reviews, features)
        in_scorer.append(time.perf_counter() - start)
        return findings

    start = time.perf_counter()
    replay(real_stream(STREAMS / "gmail-ios", score).history, lambda ids, feature: {}, DEFAULT_FALSE_PAGES_PER_MONTH)
    print(f"replay of gmail-ios: {time.perf_counter() - start - sum(in_scorer):.1f} s outside the scorer")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--per-day", type=int, default=23)
    live_pass(parser.parse_args().per_day)
    replay_outside_scorer()
