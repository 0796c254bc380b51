"""Compares the default scorer with the BART pipeline, the reference scorer and SetFit, in one run.

python -m benchmarks.scoring [--only speed | accuracy]
"""

import argparse
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.scoring import measures
from benchmarks.scoring.data import DEFAULT_DATA, LABELLED, read_set
from benchmarks.scoring.sides import SIDES
from workers.scoring.cores import usable_cores

_SLOW_SIDES = ("BART pipeline", "reference")
_SETFIT_REVIEWS = 2_000


def apart(measure: Callable[..., Any], *arguments: object) -> Any:
    """In a process of its own, so that no side's memory or threads weigh on the next."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, *arguments).result()


def report_speed(options: argparse.Namespace) -> None:
    folder = options.data / "streams" / "teams-ios"
    stream = read_set(folder)
    print(f"\nSpeed on teams-ios, {len(stream.features)} features, {usable_cores()} threads\n")
    print("| Side | Reviews | Mean characters | Batch size | Reviews a second | Peak GB |\n|---|---|---|---|---|---|")
    counts = dict.fromkeys(_SLOW_SIDES, options.timed_sample) | {"SetFit": _SETFIT_REVIEWS}
    rates = {}
    for name in options.sides:
        reviews = stream.sample(counts.get(name, len(stream.texts)))
        rates[name], batch_size, memory = apart(measures.speed, name, reviews, options.model)
        length = sum(map(len, reviews.texts)) / len(reviews.texts)
        row = f"{len(reviews.texts)} | {length:.0f} | {batch_size or 'own'} | {rates[name]:.3f} | {memory:.2f}"
        print(f"| {name} | {row} |", flush=True)
    print()
    if "default" in rates:
        rates["score"] = len(stream.texts) / measures.whole_process(folder, options.model)
        growth, rescoring = apart(measures.label_set_costs, stream, options.model)
        needed, limit = apart(measures.arithmetic, stream, options.model)
        print(f"score, as a whole process: {rates['score']:.0f} reviews a second")
        print(f"200 features against 20: {growth:.2f} times the time")
        print(f"Rescoring after a reworded feature: {rescoring:.0f} times the rate")
        share = rates["default"] * needed / limit
        print(f"Arithmetic: {needed / 1e9:.2f} GMAC a review, limit {limit / 1e9:.0f} GMAC/s, {share:.0%} reached")
    bart = "BART pipeline"
    for name, peer in ("default", bart), ("default", "SetFit"), ("score", bart), ("reference", bart):
        if name in rates and peer in rates:
            print(f"{name} against {peer}: {rates[name] / rates[peer]:,.1f} times")


def report_accuracy(options: argparse.Namespace) -> None:
    print("\nAccuracy. Peers have their best threshold on each row; the default scorer has its default settings.\n")
    print("| Set | Side | Reviews | Precision | Recall | F1 |\n|---|---|---|---|---|---|")
    sets = {name: read_set(options.data / "labelled" / name) for name in options.sets}
    for name in options.sides:
        rows = {}
        for set_name, whole in sets.items():
            rows[set_name, name, "sample"] = whole.sample(options.judged_sample)
            if name not in _SLOW_SIDES:
                rows[set_name, name, "all"] = whole
            if name == "default":
                rows[set_name, "default, no stars", "all"] = replace(whole, ratings=[None] * len(whole.texts))
        for features in dict.fromkeys(tuple(each.features) for each in rows.values()):
            alike = {key: each for key, each in rows.items() if tuple(each.features) == features}
            tallies = apart(measures.accuracy, name, list(alike.values()), options.model)
            for ((set_name, side, _), reviews), tally in zip(alike.items(), tallies, strict=True):
                figures = f"{tally.precision:.2f} | {tally.recall:.2f} | {tally.f1:.3f}"
                print(f"| {set_name} | {side} | {len(reviews.texts)} | {figures} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["speed", "accuracy"])
    parser.add_argument("--sides", nargs="+", choices=list(SIDES), default=list(SIDES))
    parser.add_argument("--sets", nargs="+", default=LABELLED, help="folders in DATA/labelled")
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    parser.add_argument("--model", help="another embedding model for the default scorer")
    parser.add_argument("--timed-sample", type=int, default=16, help="reviews that BART is timed on")
    parser.add_argument("--judged-sample", type=int, default=80, help="reviews of each set that BART is judged on")
    options = parser.parse_args()
    measures.share_cores()
    if options.only != "accuracy":
        report_speed(options)
    if options.only != "speed":
        report_accuracy(options)


if __name__ == "__main__":
    main()
