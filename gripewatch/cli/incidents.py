import re
from datetime import timedelta
from typing import Annotated, Any

import typer

from gripewatch.cli.notices import show_incident
from gripewatch.cli.options import App, AsJson
from gripewatch.console import say, show, show_json
from models.errors import BadInputError
from workers.alerting.notices import headline

IncidentId = Annotated[str, typer.Argument(metavar="ID", help="The incident's id, or the start of it.")]
Duration = Annotated[str, typer.Option("--for", metavar="TIME", help="Such as 30m, 4h or 2d; at most 14d.")]

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def incidents(
    app: Annotated[str | None, typer.Argument(help="Only this app's.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=100_000, help="How many to list.")] = 20,
    as_json: AsJson = False,
) -> None:
    """List incidents: the open ones first, then the newest."""
    from gripewatch.operations.incidents import list_incidents

    found = list_incidents(app, limit)
    if as_json:
        show_json({"incidents": found})
        return
    for each in found:
        show(f"{each['id'][:8]}  {each['onset']}  {each['state']:12}  {each['app']}: {headline(each)}")
    if not found:
        show("No incidents.")


def incident(incident_id: IncidentId, as_json: AsJson = False) -> None:
    """Show one incident, with its timeline and deliveries."""
    from gripewatch.operations.incidents import incident_with_timeline

    found = incident_with_timeline(incident_id)
    if as_json:
        show_json(found)
        return
    show_incident(f"{found['app']} ({found['state']}): {headline(found)}", found)
    if insight := found["insight"]:
        _show_insight(insight)
    show()
    for line in found["timeline"]:
        show(f"{line['at']}  {line['event']:14} {line['detail']}".rstrip())


def acknowledge(incident_id: IncidentId, duration: Duration = "4h") -> None:
    """Say that someone is on an incident. If it is still open when that runs out, it pages again."""
    from gripewatch.operations import incidents as operation

    say(f"Acknowledged until {operation.acknowledge(incident_id, _duration(duration))}.")


def resolve(incident_id: IncidentId) -> None:
    """Close an incident. Only a further rise, or a later outage, pages again."""
    from gripewatch.operations.incidents import close

    close(incident_id, as_false=False)
    say("Resolved.")


def mark_false(incident_id: IncidentId) -> None:
    """Record that an incident was a false page, and close it if it is open."""
    from gripewatch.operations.incidents import close

    close(incident_id, as_false=True)
    say("Marked as false.")


def silence(
    app: App,
    feature: Annotated[str | None, typer.Option(metavar="NAME", help="Only this feature.")] = None,
    duration: Duration = "4h",
) -> None:
    """Hold back an app's pages for a while; `--for 0m` lifts it. An incident that is still open then pages."""
    from gripewatch.operations import incidents as operation

    until = operation.silence(app, feature, length := _duration(duration))
    say(f"Silenced until {until}." if length else "The silence is lifted.")


def _show_insight(insight: dict[str, Any]) -> None:
    lines = [
        f"Described as: {each['text']} ({each['rate']:.0%} of its reviews, {each['baseline_rate']:.0%} of those before)"
        for each in insight["descriptions"]
    ]
    intents = ", ".join(f"{intent} {count}" for intent, count in insight["intents"].items() if count)
    for line in filter(None, [*lines, intents and f"Intents: {intents}", insight["remark"]]):
        show(f"  {' '.join(line.split())}")


def _duration(text: str) -> timedelta:
    if not (found := re.fullmatch(r"(\d{1,6}) ?([smhd])", text.strip().lower())):
        raise BadInputError(f"--for takes a time such as 30m, 4h or 2d, not {text!r}")
    return timedelta(**{_UNITS[found[2]]: int(found[1])})
