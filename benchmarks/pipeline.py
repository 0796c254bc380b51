"""Sends `teams-ios` through the running stack: scoring rate, rescoring rate, time to a page, and memory.

python -m benchmarks.pipeline
"""

import random
import time
from statistics import harmonic_mean

import psutil
import yaml
from sqlalchemy import func, select

from benchmarks.scoring.data import read_set
from benchmarks.scratch import scratch_stack
from benchmarks.shared import STREAMS
from benchmarks.usage import idle_shares, sizes
from gripewatch.demo.receiver import Receiver
from gripewatch.demo.reviews import CRASH_COMPLAINTS, complaint
from gripewatch.operations.scoring import chunk_size, findings_for
from models.features import load_features
from models.records import ScorerChoice
from models.tables.apps import LabelSet
from models.tables.incidents import StoredIncident
from models.tables.reviews import StoredReview
from models.tables.scores import Score
from tests.pipeline import ago, push, rows
from workers.scoring.loading import load_scorer

TEAMS = STREAMS / "teams-ios"


def wait_for_scores():
    while rows(select(Score.review_id).where(Score.state == "waiting").limit(1)):
        time.sleep(0.5)


def rate_since(start):
    """Of the newest label set, by the database's own clock, up to its last score."""
    wait_for_scores()
    times = rows(select(Score.scored_at).where(Score.label_set_id == select(func.max(LabelSet.id)).scalar_subquery()))
    return len(times) / (max(times) - rows(start)[0]).total_seconds()


def rates_in_turns(stack, receiver, features):
    """Through the stack and bare, three times, since a shared machine's speed drifts. The last app is `teams`."""
    stack.watch("warm", receiver, features)
    push([{"text": "Loads the model.", "created_at": "2017-01-01T00:00:00Z"}], "warm")
    wait_for_scores()
    data, rates = read_set(TEAMS), []
    for name in "first", "second", "teams":
        stack.watch(name, receiver, features)
        stack.run("import", name, TEAMS / "reviews.jsonl.gz")
        through = rate_since(select(func.max(StoredReview.arrived_at)))
        rates.append((through, bare_rate(list(zip(data.texts, data.ratings, strict=True)))))
        print("{:,.0f} reviews a second through the stack, {:,.0f} bare".format(*rates[-1]), flush=True)
    return [harmonic_mean(side) for side in zip(*rates, strict=True)]


def bare_rate(reviews):
    scorer, features, size = load_scorer(ScorerChoice()), load_features(TEAMS / "features.yaml"), chunk_size("default")
    findings_for(scorer, reviews[:50], features)
    start = time.perf_counter()
    for offset in range(0, len(reviews), size):
        findings_for(scorer, reviews[offset : offset + size], features)
    return len(reviews) / (time.perf_counter() - start)


def memory(root):
    return "{:,.0f} MB ({:,.0f} MB as summed resident sizes)".format(*sizes(root))


def peak_until_described(root):
    peak = 0
    while not any(rows(select(StoredIncident.insight))):
        peak = max(peak, sizes(root)[0])
        time.sleep(0.2)
    time.sleep(5)  # for the insight worker's process to be replaced
    return peak


def main(stack, receiver):
    features = yaml.safe_load((TEAMS / "features.yaml").read_text())["features"]
    first, bare = rates_in_turns(stack, receiver, features)
    print(
        "after the import:", {key: stack.app("teams")[key] for key in ("reviews", "scored", "failed", "open_incidents")}
    )

    features[0]["definition"] += " at all"
    stack.watch("teams", receiver, features)
    again = rate_since(select(func.max(LabelSet.created_at)))
    stack.scored("teams")

    chance = random.Random(0)
    stack.post("teams", [complaint(chance, ago(minutes=n), CRASH_COMPLAINTS, "5.0") for n in range(20)])
    posted = time.perf_counter()
    while not receiver.of_type("incident.opened") and time.perf_counter() - posted < 60:
        time.sleep(0.01)
    took = time.perf_counter() - posted

    root = psutil.Process(stack.process.pid)
    scorer = next(each["pid"] for each in stack.status()["processes"] if each["role"] == "scorer")
    print(f"while the page was described, the whole stack peaked at {peak_until_described(root):,.0f} MB")
    print(f"idle: {sum(idle_shares(root).values()):.1%} of a core")
    print(f"pages: {len(receiver.of_type('incident.opened'))}, {took:.2f} s after the burst was accepted")
    print(f"memory: the whole stack {memory(root)}; the scorer worker {memory(psutil.Process(scorer))}")
    print(f"reviews a second: {first:,.0f} through the stack, {first / bare:.0%} of the bare scorer's {bare:,.0f}")
    print(f"after a reworded feature: {again:,.0f}, {again / first:.1f} times the first scoring")


if __name__ == "__main__":
    with scratch_stack() as running, Receiver() as listening:
        main(running, listening)
