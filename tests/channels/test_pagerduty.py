import pytest

from tests.channels.samples import MARKUP, RUNBOOK, facts, huge_facts, send
from workers.alerting.channels import pagerduty as module
from workers.alerting.channels.transport import DeliveryError
from workers.alerting.notices import NoticeType as Kind


@pytest.fixture
def outbox(outbox, pagerduty, unpaced):
    outbox.configure(oncall=pagerduty.settings)
    return outbox


def test_an_incident_from_page_to_resolution(outbox, pagerduty):
    incident = outbox.tell(Kind.OPENED, Kind.UPDATED)
    [page] = pagerduty.pages
    assert (page["dedup_key"], page["payload"]["severity"]) == (str(incident), "critical")
    assert "login are spiking: 12 against 0.8 expected" in page["payload"]["summary"]
    assert page["links"][0]["href"] == RUNBOOK
    for pages in 2, 3:
        outbox.tell(Kind.ACKNOWLEDGED, subject=incident)
        assert list(pagerduty.open.values()) == ["acknowledged"]
        outbox.tell(Kind.REMINDER, subject=incident)
        assert (len(pagerduty.pages), list(pagerduty.open.values())) == (pages, ["triggered"])
    outbox.tell(Kind.RESOLVED, subject=incident)
    assert (len(pagerduty.pages), pagerduty.open) == (3, {})


def test_an_update_does_not_reopen_what_someone_resolved_there(outbox, pagerduty):
    incident = outbox.tell(Kind.OPENED)
    pagerduty.open.clear()
    outbox.tell(Kind.UPDATED, subject=incident, observed=40)
    assert pagerduty.open == {}
    assert "40 against" in pagerduty.changes[0]["summary"]


@pytest.mark.parametrize("status", [400, 500])
def test_a_reminder_that_fails_halfway_pages_once_and_leaves_nothing_open(outbox, pagerduty, status):
    incident = outbox.tell(Kind.OPENED, Kind.ACKNOWLEDGED)
    pagerduty.answers += [lambda: None, (status, {})]
    outbox.tell(Kind.REMINDER, subject=incident)
    outbox.let_pass(minutes=1)
    outbox.tell(Kind.RESOLVED, subject=incident)
    assert (len(pagerduty.pages), pagerduty.open) == (2, {})


def test_a_monitoring_alert_is_a_warning_until_cleared(outbox, pagerduty):
    alert = outbox.tell(Kind.MONITORING_RAISED, features=[])
    assert pagerduty.pages[0]["payload"]["severity"] == "warning"
    outbox.tell(Kind.MONITORING_CLEARED, subject=alert)
    assert pagerduty.open == {}


@pytest.mark.parametrize("kind", [Kind.MISSED, Kind.DIGEST])
def test_info_wakes_nobody(pagerduty, kind):
    send(pagerduty.settings, kind)
    assert (pagerduty.pages, len(pagerduty.changes)) == ([], 1)


def test_a_test_is_marked_and_leaves_nothing_open(pagerduty):
    send(pagerduty.settings, Kind.TEST)
    payload = pagerduty.pages[0]["payload"]
    assert (payload["summary"][:6], payload["severity"], pagerduty.open) == ("[Test]", "info", {})


def test_review_text_stays_in_the_details(pagerduty):
    send(pagerduty.settings, Kind.OPENED, facts(MARKUP, MARKUP))
    [page] = pagerduty.pages
    assert " ".join(MARKUP.split()) in page["payload"].pop("custom_details")["Quote 1"]
    assert "<!channel>" not in str(page)


def test_a_huge_notice_is_cut_to_fit(pagerduty):
    send(pagerduty.settings, Kind.OPENED, huge_facts())
    assert pagerduty.pages[0]["payload"]["summary"].endswith("…")


@pytest.mark.parametrize(
    ("more", "host"), [({}, "events.pagerduty.com"), ({"region": "eu"}, "events.eu.pagerduty.com")]
)
def test_regions(pagerduty, monkeypatch, more, host):
    urls = []
    monkeypatch.setattr(module, "post_json", lambda url, *_: urls.append(url))
    send(pagerduty.settings | {"base_url": None} | more, Kind.OPENED)
    assert urls == [f"https://{host}/v2/enqueue"]


def test_a_key_of_the_wrong_kind_is_not_sent(pagerduty, secret):
    with pytest.raises(DeliveryError, match="32 characters"):
        send(pagerduty.settings | {"routing_key": secret("a-rest-api-key")}, Kind.OPENED)
    assert pagerduty.requests == []
