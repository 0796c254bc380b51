"""Runs the detector over history, as if it were arriving live."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from models.database import database_time, transaction
from models.errors import BadInputError
from models.tables.apps import app_named, label_sets_in_use
from workers.alerting.detectability import Detectability, detectability
from workers.alerting.facts import Quoter, incident_facts
from workers.alerting.history import History
from workers.alerting.incidents import advance
from workers.alerting.periods import moment
from workers.alerting.rivals import AS_PUBLISHED
from workers.alerting.sources import source_health
from workers.alerting.stored_history import CONTEXT, load_history, stored_quoter


@dataclass(frozen=True)
class Replay:
    history: History
    incidents: list[dict[str, Any]]  # each as its page told it, and how it ended
    pages: list[int]
    rivals: dict[str, list[tuple[int, str]]]  # when each rule would have paged, and on which feature
    detectability: list[Detectability]  # at the history's end

    def report(self) -> dict[str, Any]:
        start, end = self.history.at[[0, -1]].tolist()
        rivals = {
            name: [{"paged_at": moment(at), "feature": feature} for at, feature in pages]
            for name, pages in self.rivals.items()
        }
        extent = {"reviews": len(self.history.at), "from": moment(start), "until": moment(end)}
        return {"incidents": self.incidents, **extent, "rivals": rivals, "detectability": self.detectability}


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
