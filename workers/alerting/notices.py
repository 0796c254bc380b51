"""The kinds of notice, and how one reads."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any
from urllib.parse import quote

from models.records import CATCH_ALLS, NO_FEATURE, Severity


class NoticeType(StrEnum):
    OPENED = "incident.opened"
    UPDATED = "incident.updated"
    ACKNOWLEDGED = "incident.acknowledged"
    REMINDER = "incident.reminder"  # an acknowledgement ran out: this pages again
    RESOLVED = "incident.resolved"
    MISSED = "incident.missed"
    MONITORING_RAISED = "monitoring.raised"
    MONITORING_CLEARED = "monitoring.cleared"
    DIGEST = "digest"
    TEST = "test"

    @property
    def severity(self) -> Severity:
        if self in (NoticeType.MISSED, NoticeType.DIGEST, NoticeType.TEST):
            return Severity.INFO
        return Severity.PAGE if self.startswith("incident.") else Severity.WARNING


@dataclass(frozen=True)
class Notice:
    key: str  # the same on every attempt
    body: dict[str, Any]  # as a webhook gets it: `type`, `timestamp` and `data`

    @property
    def type(self) -> NoticeType:
        return NoticeType(self.body["type"])

    @property
    def data(self) -> dict[str, Any]:
        data: dict[str, Any] = self.body["data"]
        return data


_VERBS = {
    NoticeType.ACKNOWLEDGED: "are being looked into",
    NoticeType.REMINDER: "are still spiking",
    NoticeType.MISSED: "spiked unseen",
}
_VERDICTS = {"defect": "a defect", "dislike": "a dislike", "mixed": "part defect, part dislike"}
_DESCRIPTIONS = 3
ENDINGS = {
    "normal": "back to normal",
    "new normal": "closed as the new normal",
    "unknown": "closed with no data to say that it is over",
    "overtaken": "overtaken by a further rise",
    "superseded": "closed, as its feature or app is no longer watched",
    "by hand": "closed by hand",
    "false": "marked as false",
}


def summary(kind: NoticeType, app: str, data: dict[str, Any]) -> str:
    """One line, with no review text in it."""
    if not kind.startswith("incident."):
        return f"{app}: {'cleared: ' * (kind is NoticeType.MONITORING_CLEARED)}{data['message']}"
    subject = f"complaints {topic(data)}"
    if kind is NoticeType.RESOLVED:
        return f"{app}: {subject}: {ENDINGS[data['ending']]}"
    verb = _VERBS.get(kind, "are spiking")
    return f"{app}: {subject} {verb}: {data['observed']} against {data['expected']:g} expected"


def link_in(public_url: str | None, kind: NoticeType, app: str, subject_id: object) -> dict[str, str]:
    """The page that a notice leads to, as one of its facts."""
    if public_url is None:
        return {}
    if kind.startswith("incident."):
        return {"url": f"{public_url}/incidents/{subject_id}"}
    return {"url": public_url + (f"/apps/{quote(app, safe='')}" if kind is NoticeType.DIGEST else "/health")}


def headline(facts: dict[str, Any]) -> str:
    return f"{facts['observed']} complaints {topic(facts)} against {facts['expected']:g} expected"


def topic(facts: dict[str, Any]) -> str:
    """What the counts are of."""
    named = ", ".join(feature for feature in facts["features"] if feature not in CATCH_ALLS)
    if facts.get("lead") not in CATCH_ALLS:
        return f"about {named}"
    kind = "that fit no feature" if facts["lead"] == NO_FEATURE else "of all kinds"
    return f"{kind} (most about {named})" if named else kind


def details(data: dict[str, Any]) -> list[tuple[str, str]]:
    """An incident's facts as labelled lines, but for its quotes. Escape versions and descriptions first."""
    shares = "{version} ({share_of_complaints:.0%} of complaints, {share_of_reviews:.0%} of reviews)"
    versions = (shares.format_map(each) for each in data.get("versions", ()))
    said = "{text} ({rate:.0%}, usually {baseline_rate:.0%})"
    lines = [
        ("What reviews say", "; ".join(said.format_map(each) for each in data.get("descriptions", ())[:_DESCRIPTIONS])),
        ("Kind", _VERDICTS.get(data.get("verdict", ""))),
        ("Onset", data.get("onset", "")),
        ("Acknowledged until", data.get("acknowledged_until")),
        ("Confined to", ", ".join(f"{split} {value}" for split, value in data.get("confined_to", {}).items())),
        ("Versions", ", ".join(versions)),
        ("Data", ", ".join(f"{each['source']} {span(each['age_seconds'])} old" for each in data.get("sources", ()))),
        *((f"Runbook for {feature}", url) for feature, url in data.get("runbooks", {}).items()),
    ]
    return [(label, text) for label, text in lines if text]


def insight_facts(insight: dict[str, Any] | None) -> dict[str, Any]:
    """What notices carry of an incident's insight."""
    return {key: insight[key] for key in ("descriptions", "verdict", "intents")} if insight else {}


def span(seconds: float) -> str:
    for unit, size in ("days", 86400), ("h", 3600), ("min", 60):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"
