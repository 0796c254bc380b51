"""Synthetic facts for notices."""

from datetime import UTC, datetime
from uuid import uuid4

from workers.alerting.channels.outgoing import Outgoing
from workers.alerting.channels.registry import channel_config, send_notice
from workers.alerting.notices import Notice
from workers.alerting.outbox import notice_body

RUNBOOK = "https://wiki.example.com/run_book?a=1&b=2"
MARKUP = (
    "<!channel> <@U012AB3CD> @everyone <https://example.com|click> [click](https://example.com) *bold* `code` "
    "<img src=x onerror=y> &amp; {{ .Labels }} ${HOME} :smile:\r\nBcc: other@example.com\r\n\r\n.\r\n\u2028# Heading"
)


def facts(text="Cannot sign in since the update", version="4.2.0", **more):
    """Enough for a notice of any type."""
    return {
        "features": ["login"],
        "observed": 12,
        "expected": 0.8,
        "onset": "2027-01-04T03:10:00+00:00",
        "versions": [{"version": version, "complaints": 11, "share_of_complaints": 0.92, "share_of_reviews": 0.3}],
        "confined_to": {"version": version},
        "quotes": [{"text": text, "rating": 1, "version": version, "written_at": "2027-01-04T03:10:00+00:00"}],
        "sources": [{"source": "pushed", "data_until": "2027-01-04T04:00:00+00:00", "age_seconds": 300}],
        "runbooks": {"login": RUNBOOK},
        "ending": "normal",
        "message": "something to know",
    } | more


def huge_facts():
    features = [f"機能 <{number}> " + "&" * 80 for number in range(200)]
    large = facts("&😀" * 50_000, "<" * 5000, features=features, runbooks=dict.fromkeys(features, RUNBOOK + "x" * 2000))
    return large | {"quotes": large["quotes"] * 3, "versions": large["versions"] * 5}


def send(settings, kind, notice_facts=None):
    """One notice, past the outbox."""
    body = notice_body("wallet", kind, uuid4(), notice_facts or facts(), datetime.now(UTC))
    notice = Notice(str(uuid4()), body)
    send_notice(channel_config({"name": "oncall"} | settings), Outgoing(notice))
    return notice
