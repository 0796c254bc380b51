"""The shared streams' events, each with its own reviews and those of the 28 days before."""

import json
import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from benchmarks.shared import STREAMS
from models.records import Review
from producers.files.reading import ReadOptions, open_reviews

BASELINE = timedelta(days=28)


@dataclass
class Event:
    stream: str
    facts: dict
    reviews: list[Review]
    baseline: list[Review]

    @property
    def title(self):
        return f"{self.stream} {self.facts['start'][:10]}, {self.facts['about']}"

    def is_named_by(self, text):
        return re.search("|".join(self.facts["keywords"]), text, re.IGNORECASE) is not None


def stream_names():
    return sorted(folder.name for folder in STREAMS.iterdir())


def read_stream(name):
    with open_reviews(STREAMS / name / "reviews.jsonl.gz", ReadOptions()) as file:
        return [row for row in file if isinstance(row, Review)]


def windows(name):
    for facts in json.loads((STREAMS / name / "events.json").read_text()):
        yield facts, datetime.fromisoformat(facts["start"]), datetime.fromisoformat(facts["end"])


def events():
    for name in stream_names():
        reviews = read_stream(name)
        for facts, start, end in windows(name):
            within = [each for each in reviews if start <= each.created_at <= end]
            yield Event(name, facts, within, [each for each in reviews if start - BASELINE <= each.created_at < start])


def quiet_reviews(name):
    spans = [(start, end) for _, start, end in windows(name)]
    return [each for each in read_stream(name) if not any(start <= each.created_at <= end for start, end in spans)]


def texts(reviews):
    return [each.text for each in reviews]
