import logging
from datetime import timedelta

import pytest

from gripewatch.operations.retrying import retry_failed
from models.database import database_time, transaction
from models.records import Severity
from models.tables.apps import app_named
from tests.channels.fakes import ROUTING_KEY, SLACK_TOKEN, Service
from workers.alerting import delivery
from workers.alerting.channels import webhook
from workers.alerting.monitoring import monitor_app
from workers.alerting.notices import NoticeType as Kind
from workers.alerting.outbox import subscribed_channels


@pytest.fixture(autouse=True)
def _one_webhook(outbox, hook):
    outbox.configure(oncall=hook.settings)


def types(service):
    return [body["type"] for body in service.taken]


def test_a_temporary_failure_is_retried_with_the_same_key_and_nothing_overtakes_it(outbox, hook):
    hook.answers += [(503, {}), (500, {})]
    outbox.tell(Kind.OPENED, Kind.UPDATED, Kind.RESOLVED)
    for _ in range(2):
        assert hook.taken == []
        outbox.let_pass(minutes=1)
        outbox.deliver()
    assert types(hook) == [Kind.OPENED, Kind.UPDATED, Kind.RESOLVED]
    keys = [request.headers["webhook-id"] for request in hook.requests]
    assert keys[0] == keys[1] == keys[2]
    assert len(set(keys)) == 3


def test_a_failing_notice_holds_up_no_other_incident(outbox, hook):
    hook.answers.append((500, {}))
    outbox.post(Kind.OPENED)
    other = outbox.tell(Kind.OPENED)
    assert hook.taken[0]["data"]["id"] == str(other)


@pytest.mark.parametrize("status", [301, 400, 410])
def test_a_permanent_failure_stops_until_retry(outbox, hook, status):
    hook.answers.append((status, {"Location": hook.url}))
    outbox.tell(Kind.OPENED)
    outbox.let_pass(hours=1)
    outbox.deliver()
    assert (outbox.states(), len(hook.requests)) == (["failed"], 1)
    retry_failed("wallet")
    outbox.deliver()
    assert outbox.states() == ["sent"]


def test_temporary_failures_end_after_three_days(outbox, hook):
    hook.answers += [(503, {})] * 2
    outbox.tell(Kind.OPENED)
    outbox.let_pass(days=3, minutes=1)
    outbox.deliver()
    assert outbox.states() == ["failed"]


@pytest.mark.parametrize(
    ("refused", "later", "is_sent_late"),
    [
        (Kind.OPENED, Kind.RESOLVED, False),
        (Kind.REMINDER, Kind.RESOLVED, False),
        (Kind.UPDATED, Kind.RESOLVED, False),
        (Kind.MONITORING_RAISED, Kind.MONITORING_CLEARED, False),
        (Kind.ACKNOWLEDGED, Kind.REMINDER, False),
        (Kind.UPDATED, Kind.UPDATED, False),
        (Kind.OPENED, Kind.UPDATED, True),
    ],
)
def test_retry_never_undoes_a_later_notice(outbox, hook, refused, later, is_sent_late):
    hook.answers.append((400, {}))
    outbox.tell(refused, later)
    assert retry_failed("wallet") == (0, 1)
    outbox.deliver()
    assert types(hook) == [later] + [refused] * is_sent_late
    assert "waiting" not in outbox.states()


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_holds_the_whole_channel(outbox, hook, status):
    hook.answers.append((status, {"Retry-After": "3600"}))
    outbox.tell(Kind.OPENED)
    outbox.let_pass(minutes=30)
    outbox.tell(Kind.OPENED)
    assert (len(hook.requests), outbox.woken()) == (1, [])
    outbox.let_pass(minutes=31)
    assert outbox.woken() == ["oncall"]
    outbox.deliver()
    assert outbox.states() == ["sent", "sent"]


@pytest.mark.parametrize("service", ["slack", "pagerduty"])
def test_notices_keep_a_second_apart(outbox, request, service):
    outbox.configure(oncall=request.getfixturevalue(service).settings)
    outbox.tell(Kind.OPENED, Kind.UPDATED)
    first, second = outbox.rows()
    assert second.sent_at - first.sent_at >= timedelta(seconds=1)


def test_pages_go_before_a_backlog(outbox, hook):
    busy = outbox.tell(Kind.OPENED)
    acknowledged = outbox.tell(Kind.OPENED)
    outbox.post(*[Kind.UPDATED] * 5, subject=busy)
    outbox.post(Kind.MONITORING_RAISED)
    outbox.post(Kind.ACKNOWLEDGED, Kind.UPDATED, Kind.UPDATED, Kind.REMINDER, subject=acknowledged)
    outbox.tell(Kind.OPENED)
    urgent = [Kind.ACKNOWLEDGED, Kind.REMINDER, Kind.OPENED, Kind.MONITORING_RAISED]
    assert types(hook)[2:] == urgent + [Kind.UPDATED] * 5
    assert outbox.states().count("skipped") == 2


def test_a_page_that_comes_during_a_backlog_goes_next(outbox, hook):
    hook.answers.append(lambda: outbox.post(Kind.OPENED))
    outbox.tell(*[Kind.UPDATED] * 3)
    assert types(hook) == [Kind.UPDATED, Kind.OPENED, Kind.UPDATED, Kind.UPDATED]


def test_a_busy_channel_gives_up_its_thread_and_queues_again(outbox, monkeypatch):
    queued = []
    monkeypatch.setattr(delivery, "TURN_SECONDS", -1)
    monkeypatch.setattr(delivery, "send", lambda _task, _queue, channel: queued.append(channel))
    outbox.tell(Kind.OPENED, Kind.UPDATED)
    assert (outbox.states(), queued) == (["sent", "waiting"], ["oncall"])


def test_a_second_sender_sends_nothing_while_the_first_is_at_work(outbox, hook):
    hook.answers.append(outbox.deliver)  # from the server's thread, in the middle of the first request
    outbox.post(Kind.OPENED)
    outbox.tell(Kind.OPENED, Kind.RESOLVED)
    assert [request.headers["webhook-id"] for request in hook.requests] == [str(row.key) for row in outbox.rows()]


def test_an_unexpected_exception_fails_one_notice_and_tells_no_secret(outbox, hook, monkeypatch, caplog):
    def faulty(channel, notice, send=webhook.send):
        if notice.type is Kind.OPENED:
            raise RuntimeError(ROUTING_KEY)
        send(channel, notice)

    monkeypatch.setattr(webhook, "send", faulty)
    outbox.post(Kind.OPENED, Kind.RESOLVED)
    outbox.tell(Kind.DIGEST)
    assert types(hook) == [Kind.DIGEST]
    for _ in range(5):
        outbox.let_pass(minutes=1)
        outbox.deliver()
    assert [(row.state, row.attempts) for row in outbox.rows()] == [("failed", 3), ("sent", 1), ("sent", 1)]
    assert "RuntimeError" in outbox.rows()[0].error
    assert "in faulty" in caplog.text
    assert ROUTING_KEY not in caplog.text + outbox.everything_stored()


def test_a_notice_waits_for_a_missing_secret(outbox, hook, tmp_path):
    outbox.configure(oncall={"type": "webhook", "url": {"file": str(tmp_path / "url")}})
    outbox.tell(Kind.OPENED)
    assert "cannot read the file" in outbox.rows()[0].error
    (tmp_path / "url").write_text(hook.url + "\n")
    outbox.let_pass(minutes=1)
    outbox.deliver()
    assert outbox.states() == ["sent"]


@pytest.mark.parametrize("service", ["slack", "pagerduty"])
def test_a_refusal_leaves_no_credential_in_tables_or_logs(outbox, request, caplog, service):
    caplog.set_level(logging.DEBUG)
    fake = request.getfixturevalue(service)
    fake.answers.append((400, {}))
    outbox.configure(oncall=fake.settings)
    outbox.tell(Kind.OPENED)
    for written in caplog.text, outbox.everything_stored():
        assert "HTTP 400" in written
        assert ROUTING_KEY not in written
        assert SLACK_TOKEN not in written


@pytest.mark.parametrize("status", [404, 503])
def test_a_failing_channel_is_reported_through_the_others(outbox, hook, status):
    def monitor():
        with transaction() as session:
            monitor_app(session, app_named(session, "wallet"), database_time(session))
        outbox.deliver("other")

    with Service() as other:
        outbox.configure(oncall=hook.settings, other={"type": "webhook", "url": other.url})
        hook.answers.append((status, {}))
        outbox.tell(Kind.OPENED)
        outbox.let_pass(minutes=11)
        monitor()
        assert types(other) == [Kind.MONITORING_RAISED]
        assert f"oncall is not taking notices: HTTP {status}" in other.taken[0]["data"]["summary"]
        retry_failed("wallet")
        outbox.deliver()
        monitor()
        assert types(other) == [Kind.MONITORING_RAISED, Kind.MONITORING_CLEARED]
        assert types(hook) == [Kind.OPENED]


@pytest.mark.parametrize(
    ("severity", "features", "expected"),
    [
        (Severity.PAGE, ["login"], {"identity"}),
        (Severity.PAGE, ["login", "payments"], {"identity", "money"}),
        (Severity.PAGE, ["search"], {"identity", "money"}),  # no route names it
        (Severity.WARNING, None, {"money", "chat"}),
        (Severity.INFO, ["login"], {"chat"}),
        (Severity.INFO, ["payments"], {"money", "chat"}),
    ],
)
def test_routing(outbox, hook, severity, features, expected):
    subscriptions = [
        {"channel": "identity", "features": ["login"], "severities": ["page"]},
        {"channel": "money", "features": ["payments"]},
        {"channel": "chat", "severities": ["warning", "info"]},
    ]
    outbox.configure(subscriptions, **dict.fromkeys(["identity", "money", "chat", "of another app"], hook.settings))
    with transaction() as session:
        assert subscribed_channels(app_named(session, "wallet"), severity, features) == expected
