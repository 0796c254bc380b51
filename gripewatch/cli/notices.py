from typing import Any

from gripewatch.console import show
from workers.alerting.notices import details


def show_incident(headline: str, facts: dict[str, Any]) -> None:
    show(headline)
    for label, text in details(facts):
        show(f"  {label}: {' '.join(text.split())}")
    for quote in facts.get("quotes", ()):
        show(f"  > {' '.join(quote['text'].split())}")
