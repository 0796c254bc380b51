"""Runs the scorer and the detector over history, as if it were arriving live."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from gripewatch.operations.reading import Progress
from models.database import database_time, transaction
from models.errors import BadInputError
from models.records import NO_FEATURE, Feature, Finding, Review
from models.tables.apps import app_named, label_sets_in_use
from producers.ledger import Entry, Ledger
from producers.sightings import Origin, sighting_of
from workers.alerting.detectability import Detectability, detectability
from workers.alerting.facts import Quoter, incident_facts
from workers.alerting.history import ComplaintColumns, History, ReviewColumns, SourceState, copy_key
from workers.alerting.incidents import advance
from workers.alerting.periods import FOREVER, Periods, moment, seconds
from workers.alerting.rivals import AS_PUBLISHED
from workers.alerting.sources import source_health
from workers.alerting.stored_history import CONTEXT, load_history, stored_quoter
from workers.dating import dated_complaints

Score = Callable[[Sequence[tuple[str, int | None]]], list[Finding]]


@dataclass(frozen=True)
class Replay:
    history: History
    incidents: list[dict[str, Any]]  # each as its page told it, and how it ended
    pages: list[int]
    rivals: dict[str, list[tuple[int, str]]]  # when each rule would have paged, and on which feature
    detectability: list[Detectability]  # at the history's end


def replay_app(name: str, false_pages_per_month: float | None) -> Replay:
    """From the complaints that are stored."""
    with transaction() as session:
        app = app_named(session, name)
        label_set = label_sets_in_use(session, app.id)[0]
        sources = source_health(session, app.id, database_time(session))
        history = load_history(session, label_set, sources, moment(0) + CONTEXT)
        delays = {source.name: source.delay.total_seconds() for source in sources}
        budget = false_pages_per_month or app.false_pages_per_month
        return replay(history, stored_quoter(session, label_set), budget, delays)


def replay(
    history: History, quoter: Quoter, false_pages_per_month: float, delays: Mapping[str, float] | None = None
) -> Replay:
    if not len(history.at):
        raise BadInputError("there is no scored review with text to replay")
    end = int(history.at[-1])
    incidents = advance(history, [], 0, end, false_pages_per_month)
    told = []
    for incident in incidents:
        paged = incident_facts(history, incident, incidents, incident.found_at, quoter)
        last = incident.last_spike
        in_the_end = incident_facts(history, incident, incidents, min(last.end, end), quoter)
        outcome = {
            "features": list(dict.fromkeys([*paged["features"], *in_the_end["features"]])),
            "resolved_at": None if last.ended_at is None else moment(last.ended_at).isoformat(),
            "ending": last.ending,
            "complaints_in_all": in_the_end["observed"],
        }
        told.append({"paged_at": moment(incident.found_at).isoformat()} | paged | outcome)
    complaints = {feature: each.at for feature, each in history.complaints.items()}
    rivals = {name: rival.pages(complaints, int(history.at[0])) for name, rival in AS_PUBLISHED.items()}
    spikes = [spike for incident in incidents for spike in incident.spikes]
    reach = detectability(history, spikes, end, false_pages_per_month, delays or {})
    return Replay(history, told, [incident.found_at for incident in incidents], rivals, reach)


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

    columns = ComplaintColumns(*zip(*complaints, strict=True)) if complaints else ComplaintColumns([], [], [], [])
    state = SourceState(Periods([(first - 1, FOREVER)]), max(times, default=0))
    return History([*(each.name for each in features), NO_FEATURE], reviews, columns, {source: state}), quote
