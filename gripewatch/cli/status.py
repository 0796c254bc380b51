from typing import Any

from gripewatch.cli.options import App, AsJson
from gripewatch.console import say, show, show_json
from workers.alerting.notices import span


def status(as_json: AsJson = False) -> None:
    """Show what is running, and each app's reviews, sources and open incidents."""
    from gripewatch.operations import status as operation

    current = operation.status()
    if as_json:
        show_json(current)
        return
    if current["missing"] == ["postgres", "redis"] and not current["processes"]:
        show("Not running. Start it with `gripewatch up`.")
        return
    show("Ready." if current["ready"] else f"Not ready: no answer from {', '.join(current['missing'])}.")
    if current["processes"]:
        show("Processes: " + ", ".join(f"{each['name']} {each['pid']}" for each in current["processes"]))
    for app in current["apps"]:
        _show_app(app)


def retry(app: App) -> None:
    """Queue an app's failed reviews again, and the refused notices that still matter."""
    from gripewatch.operations.retrying import retry_failed

    reviews, notices = retry_failed(app)
    say(f"Queued again: {reviews:,} reviews and {notices:,} notices.")


def _show_app(app: dict[str, Any]) -> None:
    show(f"\n{app['name']}: {app['state']}{'; rescoring for a changed label set' * app['rescoring']}")
    counts = ", ".join(
        f"{app[key]:,} {key.replace('_', ' ')}" for key in ("scored", "waiting", "failed", "without_text")
    )
    show(f"  Reviews: {app['reviews']:,} ({counts})")
    show(f"  Open incidents: {app['open_incidents']}")
    for source in app["sources"]:
        newest = f", newest review {source['newest_review_at']}" if source["newest_review_at"] else ""
        show(f"  Source {source['name']}: {source['state']}{newest}")
        for poll in source["polls"]:
            show(f"    {poll['name']}: {poll['state']}{', still backfilling' * poll['backfilling']}; {poll['message']}")
            facts = {
                "last success": poll["last_success"],
                "delay": poll["delay"] is not None and span(poll["delay"]),
                "last error": poll["last_error"] and f"{poll['last_error_at']}, {poll['last_error']}",
                "gaps": ", ".join(f"{start} to {end}" for start, end in poll["gaps"]),
            }
            for label, text in facts.items():
                if text:
                    show(f"      {label}: {text}")
    for message in app["alerts"]:
        show(f"  ALERT: {message}")
