"""A complaint dates from when it first appeared in its review."""

from collections.abc import Sequence
from datetime import datetime

from models.records import NO_FEATURE, Complaint, Finding


def dated_complaints(findings: Sequence[tuple[datetime, Finding]]) -> list[tuple[datetime, Complaint]]:
    """The complaints of a review's current text, given the findings for all of its texts, the current one last."""
    current = findings[-1][1]
    if len(findings) == 1 and current.complaints:
        return [(findings[0][0], complaint) for complaint in current.complaints]
    if not current.complaints:
        first = [at for at, finding in findings if finding.complains]
        return [(min(first), Complaint(NO_FEATURE, 0.0, 0, 0))] if current.complains else []
    return [
        (
            min(at for at, finding in findings if any(c.feature == complaint.feature for c in finding.complaints)),
            complaint,
        )
        for complaint in current.complaints
    ]
