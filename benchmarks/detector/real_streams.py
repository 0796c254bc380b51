"""The shared streams, scored as `replay` scores them."""

import json
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from benchmarks.shared import STREAMS
from gripewatch.operations.reading import chunks_of
from gripewatch.operations.replay import distinct_reviews, scored_history
from gripewatch.operations.scoring import findings_for
from models.features import load_features
from models.records import ScorerChoice
from producers.files.reading import ReadOptions, open_reviews
from workers.alerting.history import History
from workers.alerting.periods import HOUR, seconds
from workers.scoring.loading import load_scorer


@dataclass
class RealStream:
    name: str
    history: History
    events: list[tuple[int, int]]  # when something is known to have happened

    def is_quiet(self, start, end):
        return not any(first <= end and start <= last for first, last in self.events)


def real_streams():
    scorer = load_scorer(ScorerChoice())
    return [real_stream(folder, partial(findings_for, scorer)) for folder in sorted(STREAMS.iterdir())]


def real_stream(folder, score):
    features = load_features(folder / "features.yaml")
    with open_reviews(folder / "reviews.jsonl.gz", ReadOptions()) as file:
        entries = distinct_reviews(chunks_of(file, 10_000, print, lambda _: None))
    history, _ = scored_history(entries, "store", features, partial(score, features=features), 2000, lambda _: None)
    events = [
        (seconds(datetime.fromisoformat(event["start"])), seconds(datetime.fromisoformat(event["end"])) + HOUR)
        for event in json.loads((folder / "events.json").read_text())
    ]
    return RealStream(folder.name, history, events)
