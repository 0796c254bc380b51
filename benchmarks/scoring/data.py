"""Reads the labelled sets and the streams. Needs nothing that a bare GPU machine lacks."""

import gzip
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import yaml

from models.records import Feature
from workers.scoring.evaluation import Truth

DEFAULT_DATA = Path(__file__).parents[3] / "shared" / "data"
LABELLED = ("shops", "health-en", "health-fr")


@dataclass(frozen=True)
class ReviewSet:
    texts: list[str]
    ratings: list[int | None]
    features: list[Feature]
    truths: list[Truth]  # empty for a stream

    def sample(self, count: int) -> Self:
        """Spread evenly over the lengths, so that even ten reviews cost what the whole set does on average."""
        order = sorted(range(len(self.texts)), key=lambda at: len(self.texts[at]))
        count = min(count, len(order))
        chosen = sorted(order[(2 * step + 1) * len(order) // (2 * count)] for step in range(count))
        texts, ratings = [self.texts[at] for at in chosen], [self.ratings[at] for at in chosen]
        return type(self)(texts, ratings, self.features, [self.truths[at] for at in chosen if self.truths])


def read_set(folder: Path) -> ReviewSet:
    reviews = _lines(next(folder.glob("reviews.jsonl*")))
    features = [Feature(**each) for each in yaml.safe_load((folder / "features.yaml").read_text())["features"]]
    truths = []
    if (folder / "truth.jsonl").exists():
        known = {row["id"]: Truth(row["complaints"], row["unjudged"]) for row in _lines(folder / "truth.jsonl")}
        truths = [known[review["id"]] for review in reviews]
    return ReviewSet([each["text"] for each in reviews], [each["rating"] for each in reviews], features, truths)


def _lines(file: Path) -> list[dict[str, Any]]:
    content = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
    return [json.loads(line) for line in content.splitlines()]
