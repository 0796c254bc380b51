from datetime import UTC, datetime

import pytest
from sqlalchemy import update

from models.database import database_time, transaction
from models.tables.apps import app_named
from models.tables.incidents import Delivery
from tests.channels.fakes import Service
from tests.channels.real_alertmanager import PROGRAM, Alertmanager
from tests.channels.samples import MARKUP, RUNBOOK, facts, huge_facts, send
from tests.support import wait_until
from workers.alerting.channels.transport import DeliveryError
from workers.alerting.monitoring import troubles_of
from workers.alerting.notices import NoticeType as Kind


@pytest.fixture
def real(tmp_path, hook):
    """Makes instances, which notify `hook`."""
    if PROGRAM is None:
        pytest.skip("Alertmanager is not on PATH; Debian's package is prometheus-alertmanager")
    return lambda name="one": Alertmanager(tmp_path / name, hook.url)


def settings(*instances, **more):
    return {"type": "alertmanager", "urls": [each.url for each in instances]} | more


def notified(hook, subject, status):
    alerts = [alert for body in hook.taken for alert in body["alerts"]]
    return {
        each["fingerprint"] for each in alerts if (each["labels"].get("id"), each["status"]) == (str(subject), status)
    }


def resend(outbox):
    outbox.let_pass(minutes=1)
    outbox.deliver()


def is_firing(alert):
    return datetime.fromisoformat(alert["endsAt"]) > datetime.now(UTC)


def test_real_firing_then_still_firing_after_its_resolve_timeout_then_resolved(outbox, real, hook):
    with real().running() as server:
        outbox.configure(oncall=settings(server, labels={"team": "mobile"}))
        incident = outbox.tell(Kind.OPENED)
        [first] = server.firing()
        assert first["labels"] == {
            "alertname": "GripewatchIncident",
            "app": "wallet",
            "feature": "login",
            "id": str(incident),
            "severity": "critical",
            "team": "mobile",
        }
        assert first["annotations"]["runbook_url"] == RUNBOOK
        wait_until(lambda: notified(hook, incident, "firing"))

        server.outlast_resolve_timeout()
        assert [alert["fingerprint"] for alert in server.firing()] == [first["fingerprint"]]
        resend(outbox)
        assert server.firing()[0]["endsAt"] > first["endsAt"]

        outbox.tell(Kind.UPDATED, Kind.ACKNOWLEDGED, subject=incident, features=["payments", "login"])
        [grown] = server.firing()
        assert (grown["labels"], grown["annotations"]["features"]) == (first["labels"], "payments, login")

        outbox.tell(Kind.REMINDER, subject=incident)
        assert len(server.firing()) == 1
        wait_until(lambda: len(notified(hook, incident, "firing")) == 2)

        outbox.tell(Kind.RESOLVED, subject=incident)
        resend(outbox)
        assert server.firing() == []
        wait_until(lambda: len(notified(hook, incident, "resolved")) == 2)


def test_real_instances_catch_up_after_being_down(outbox, real):
    one, two = real("one"), real("two")
    outbox.configure(oncall=settings(one, two))
    with one.running():
        outbox.post(Kind.OPENED, **huge_facts())
        alert = outbox.tell(Kind.MONITORING_RAISED, features=[])
        assert (outbox.states(), len(one.firing())) == (["sent", "sent"], 2)
    with one.running(), two.running():
        assert one.firing() == two.firing() == []
        resend(outbox)
        for server in one, two:
            assert {each["labels"]["severity"] for each in server.firing()} == {"critical", "warning"}
        assert len(outbox.rows()) == 2
        outbox.tell(Kind.MONITORING_CLEARED, subject=alert)
        send(settings(one, two), Kind.TEST)
        assert {each["labels"]["alertname"] for each in two.firing()} == {"GripewatchIncident", "GripewatchTest"}


def test_resending_goes_on_while_open_and_for_five_minutes_more(outbox, hook):
    outbox.configure(oncall=settings(hook))
    incident = outbox.tell(Kind.OPENED)
    outbox.let_pass(days=10)
    assert outbox.woken() == ["oncall"]
    outbox.deliver()
    outbox.tell(Kind.RESOLVED, subject=incident)
    resend(outbox)
    outbox.let_pass(minutes=5)
    resend(outbox)
    assert [is_firing(alert) for [alert] in hook.taken] == [True, True, False, False]
    outbox.let_pass(days=1)
    assert outbox.woken() == []


def test_resends_that_keep_failing_are_a_trouble_until_one_gets_through(outbox, hook):
    def troubles():
        with transaction() as session:
            return list(troubles_of(session, app_named(session, "wallet"), database_time(session)))

    outbox.configure(oncall=settings(hook))
    outbox.tell(Kind.OPENED)
    outbox.let_pass(days=10)
    hook.answers.append((503, {}))
    outbox.deliver()
    assert troubles() == []
    outbox.let_pass(minutes=11)
    assert troubles() == ["channel:oncall"]
    outbox.deliver()
    assert (troubles(), outbox.states()) == ([], ["sent"])
    assert hook.taken[-1][0]["labels"] == hook.taken[0][0]["labels"]


def test_a_refused_resolve_is_not_resent_as_firing(outbox, hook):
    outbox.configure(oncall=settings(hook))
    incident = outbox.tell(Kind.OPENED)
    hook.answers.append((400, {}))
    outbox.tell(Kind.RESOLVED, subject=incident)
    resend(outbox)
    assert [is_firing(alert) for [alert] in hook.taken] == [True, False]


def test_one_faulty_notice_lets_no_other_alert_lapse(outbox, hook):
    outbox.configure(oncall=settings(hook))
    faulty, sound = outbox.tell(Kind.OPENED), outbox.tell(Kind.OPENED)
    with transaction() as session:
        session.execute(update(Delivery).filter_by(subject_id=faulty).values(body={"type": Kind.OPENED}))
    resend(outbox)
    assert [alert["labels"]["id"] for alert in hook.taken[2]] == [str(sound)]


@pytest.mark.parametrize("kind", [Kind.MISSED, Kind.DIGEST])
def test_info_is_not_sent(outbox, hook, kind):
    outbox.configure(oncall=settings(hook))
    outbox.tell(kind)
    resend(outbox)
    assert (hook.requests, outbox.states()) == ([], ["skipped"])


@pytest.mark.parametrize(("statuses", "permanent"), [((400, 400), True), ((400, 503), False)])
def test_failure_at_every_instance(hook, statuses, permanent):
    with Service() as other:
        for instance, status in zip((hook, other), statuses, strict=True):
            instance.answers.append((status, {}))
        with pytest.raises(DeliveryError) as caught:
            send(settings(hook, other), Kind.OPENED)
    assert caught.value.permanent is permanent


def test_a_test_must_reach_every_instance(hook):
    with Service() as other:
        other.answers.append((503, {}))
        with pytest.raises(DeliveryError, match="instance 2: HTTP 503"):
            send(settings(hook, other), Kind.TEST)


def test_review_text_carries_no_markup_into_templates(hook):
    send(settings(hook), Kind.OPENED, facts(MARKUP, MARKUP, runbooks={}))
    [[alert]] = hook.taken
    description = alert["annotations"].pop("description")
    assert "＜!channel＞" in description
    assert not set(description) & set("<>@*`[]{}\r")
    assert "channel" not in str(alert)
