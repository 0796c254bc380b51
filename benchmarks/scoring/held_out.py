"""Chooses the decision rule on two labelled sets and reports the third, in turn.

python -m benchmarks.scoring.held_out
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.scoring.data import DEFAULT_DATA, LABELLED, read_set
from models.records import ScorerChoice
from workers.scoring.decision import Rule
from workers.scoring.embedding_scorer import EmbeddingScorer
from workers.scoring.evaluation import evaluate
from workers.scoring.loading import load_scorer

_GRID = {
    "least_likeness": (1.3, 1.6, 1.9, 2.2),
    "rivalry": (0.5, 0.65, 0.8),
    "doubt_weight": (0.5, 1.0, 2.0),
    "least_tone": (-1.0, 0.0, 0.5),
    "least_malfunction": (-2.0, -1.0, 0.0),
}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DEFAULT_DATA)
    parser.add_argument("--model", help="another embedding model")
    options = parser.parse_args(arguments)
    default = load_scorer(ScorerChoice(model=options.model))
    assert isinstance(default, EmbeddingScorer)

    rules = [replace(Rule(), **dict(zip(_GRID, values, strict=True))) for values in product(*_GRID.values())]
    rules.insert(0, Rule())
    results = np.zeros((len(rules), len(LABELLED)))
    for column, name in enumerate(LABELLED):
        labelled = read_set(options.data / "labelled" / name)
        readings = default.read(labelled.texts)
        for row, rule in enumerate(rules):
            default.rule = rule
            findings = default.judge(readings, labelled.ratings, labelled.features)
            results[row, column] = evaluate(findings, labelled.truths).overall.f1

    for column, name in enumerate(LABELLED):
        best = 1 + int(np.delete(results[1:], column, axis=1).mean(axis=1).argmax())
        chosen = {setting: getattr(rules[best], setting) for setting in _GRID}
        print(f"{name}: F1 {results[0, column]:.3f} by default; {results[best, column]:.3f} held out, with {chosen}")


if __name__ == "__main__":
    main()
