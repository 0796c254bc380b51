"""Scores a file's reviews into a history for `workers.alerting.replay`."""

from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime

from gripewatch.operations.reading import Progress
from models.records import NO_FEATURE, Feature, Finding, Review
from producers.ledger import Entry, Ledger
from producers.sightings import Origin, sighting_of
from workers.alerting.facts import Quoter
from workers.alerting.history import ComplaintColumns, History, ReviewColumns, SourceState, copy_key
from workers.alerting.periods import FOREVER, Periods, seconds
from workers.dating import dated_complaints

Score = Callable[[Sequence[tuple[str, int | None]]], list[Finding]]


def distinct_reviews(chunks: Iterable[Sequence[Review]]) -> list[Entry]:
    """As intake would store them."""
    ledger, origin, now = Ledger(), Origin(0, 0, 0, is_file=True), datetime.now(UTC)
    for chunk in chunks:
        ledger.record([sighting_of(review, origin, now) for review in chunk])
    return ledger.entries


def scored_history(
    entries: Sequence[Entry], source: str, features: Sequence[Feature], score: Score, chunk: int, progress: Progress
) -> tuple[History, Quoter]:
    first = min((seconds(entry.sightings[0].counted_at) for entry in entries), default=0)
    entries = [entry for entry in entries if entry.sightings[-1].text]
    complaints, languages, passages = [], [], {}
    for offset in range(0, len(entries), chunk):
        some = entries[offset : offset + chunk]
        findings = iter(score([(each.text, each.rating) for entry in some for each in entry.sightings]))
        for number, entry in enumerate(some, offset):
            dated = [(each.counted_at, next(findings)) for each in entry.sightings]
            languages.append(dated[-1][1].language)
            for at, complaint in dated_complaints(dated):
                complaints.append((number, seconds(at), complaint.feature, complaint.score))
                passages[number, complaint.feature] = complaint.start
        progress((offset + chunk) / len(entries))

    current = [entry.sightings[-1] for entry in entries]
    times = [seconds(each.counted_at) for each in current]
    reviews = ReviewColumns(
        id=range(len(current)),
        at=times,
        scored=[True] * len(current),
        date_only=[each.date_only for each in current],
        copy_key=[copy_key(each.text) for each in current],
        source=[source] * len(current),
        version=[each.version for each in current],
        language=languages,
    )

    def quote(numbers: Sequence[int], feature: str) -> dict[int, tuple[str, int, int | None]]:
        return {n: (current[n].text, passages.get((n, feature), 0), current[n].rating) for n in numbers}

    columns = ComplaintColumns.from_rows(complaints)
    state = SourceState(Periods([(first - 1, FOREVER)]), max(times, default=0))
    return History([*(each.name for each in features), NO_FEATURE], reviews, columns, {source: state}), quote
