"""Measures descriptions, discovery and intents on the shared data: `python -m benchmarks.insight PART`."""

import argparse
import csv
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import torch

from benchmarks.insight.events import events, quiet_reviews, read_stream, stream_names, texts
from benchmarks.shared import STREAMS
from gripewatch.operations.discovering import discover_in_reviews
from models.features import load_features
from models.insight_config import InsightConfig, IntentConfig
from models.records import Feature, Intent
from workers.insight.describing import describe
from workers.insight.index import default_scorer
from workers.insight.intents import IntentReader
from workers.insight.sampling import opening
from workers.scoring.entailment import Entailment
from workers.scoring.heads import embed_features
from workers.scoring.hub import model_folder
from workers.scoring.scorer import DEFAULT_MODELS


def descriptions():
    """Whether one of an event's top three descriptions matches its keywords."""
    named = []
    for event in events():
        found = describe(texts(event.reviews), texts(event.baseline), InsightConfig())
        named.append(any(event.is_named_by(each.text) for each in found.descriptions[:3]))
        print(f"{'named ' if named[-1] else 'MISSED'} {event.title}", found.remark or "", flush=True)
        for each in found.descriptions[:3]:
            print(f"    {each.text} ({each.rate:.0%} against {each.baseline_rate:.0%}, p = {each.p_value:g})")
    print(f"Named: {sum(named)} of {len(named)}")


def halves(runs=20, size=600):
    """Runs of consecutive quiet reviews, from each stream in turn, split at random."""
    chance, names, silent = random.Random(1), stream_names(), 0
    for number, name in enumerate(names):
        quiet = quiet_reviews(name)
        for _ in range(number, runs, len(names)):
            start = chance.randrange(len(quiet) - size)
            mixed = chance.sample(texts(quiet[start : start + size]), size)
            found = describe(mixed[: size // 2], mixed[size // 2 :], InsightConfig()).descriptions
            silent += not found
            print(name, [each.text for each in found], flush=True)
    print(f"Nothing reported: {silent} of {runs}")


def speed():
    """The whole command, on each stream's largest event and on its longest reviews against all the others."""
    cases = {}
    for event in sorted(events(), key=lambda each: len(each.reviews)):
        cases[f"{event.stream}, largest event"] = texts(event.reviews), texts(event.baseline)
    for name in "gmail-ios", "signal-android-id":
        by_length = sorted(texts(read_stream(name)), key=len)
        cases[f"{name}, longest reviews"] = by_length[-2000:], by_length[:-2000]
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("reviews.jsonl", "baseline.jsonl")]
        for title, sides in cases.items():
            for path, side in zip(paths, sides, strict=True):
                path.write_text("".join(json.dumps({"text": text}) + "\n" for text in side))
            started = time.perf_counter()
            subprocess.run([sys.executable, "-m", "gripewatch", "describe", *paths], check=True, capture_output=True)
            print(f"{title}: {time.perf_counter() - started:.0f} s", flush=True)


def discovery():
    """With a must-page event's first feature deleted, the rank of the first proposal that stands for it."""
    scorer = default_scorer()
    for event in events():
        if event.facts["expect"] != "page":
            continue
        features = load_features(STREAMS / event.stream / "features.yaml")
        deleted = event.facts["features"][0]
        found = discover_in_reviews([*event.baseline, *event.reviews], [f for f in features if f.name != deleted])
        # A proposal stands for the feature of the whole label set that its name and definition are most like.
        proposed = embed_features(scorer.encoder, [Feature(e["name"], e["definition"]) for e in found])
        nearest = [features[at].name for at in (proposed @ embed_features(scorer.encoder, features).T).argmax(axis=1)]
        rank = nearest.index(deleted) + 1 if deleted in nearest else None
        print(f"{event.title}: {deleted} has rank {rank} in {[each['name'] for each in found]}", flush=True)


def intents(part="reported"):
    """`intents.csv` holds model-written labels. The template and words were chosen on its other part, `tuning`."""
    with Path(__file__).with_name("intents.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["part"] == part]
    by_id = {(name, review.id): review.text for name in stream_names() for review in read_stream(name)}
    reviews, truths = [by_id[row["stream"], row["id"]] for row in rows], [row["intent"] for row in rows]
    print(f"{len(rows)} reviews: {dict(Counter(truths))}")

    def report(method, guesses):
        right = Counter(truth for truth, guess in zip(truths, guesses, strict=True) if truth == guess)
        print(f"{method}: {right.total() / len(truths):.3f}; right by intent: {dict(right)}", flush=True)

    report("Majority class", [Counter(truths).most_common(1)[0][0]] * len(truths))
    report("Cloze prompt", IntentReader(IntentConfig()).intents(reviews))
    entailment = Entailment(model_folder(DEFAULT_MODELS["reference"]), torch.device("cpu"))
    pairs = [(opening(text), f"This example is {intent}.") for text in reviews for intent in Intent]
    entailed = entailment.logits(pairs, rough=True)[:, 1].reshape(-1, len(Intent))
    report("Plain zero-shot", [list(Intent)[at] for at in np.argmax(entailed, axis=1)])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (descriptions, halves, speed, discovery, intents)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parts[parser.parse_args().part]()
