import pytest

from models.addresses import Address
from models.database import transaction
from tests.channels.samples import facts, send
from workers.alerting.notices import NoticeType as Kind

SITE = "https://example.com/gripe_watch"
LINK = f"{SITE}/incidents/1"


def test_every_notice_links_to_its_page(outbox, hook):
    outbox.configure(oncall=hook.settings)
    with transaction() as session:
        Address.WEB.record(session, SITE)
    subject = outbox.post(*Kind)
    paths = {row.body["type"]: row.body["data"]["url"].removeprefix(SITE) for row in outbox.rows()}
    assert {paths[kind] for kind in Kind if kind.startswith("incident.")} == {f"/incidents/{subject}"}
    assert (paths[Kind.DIGEST], paths[Kind.MONITORING_RAISED]) == ("/apps/wallet", "/health")


def test_slack(slack):
    send(slack.settings, Kind.OPENED, facts(url=LINK))
    assert slack.live[0][0] == f"<{LINK}|Open in gripewatch>"


@pytest.mark.parametrize("kind", [Kind.OPENED, Kind.UPDATED])
def test_pagerduty(pagerduty, kind):
    send(pagerduty.settings, kind, facts(url=LINK))
    assert pagerduty.taken[0]["links"][0] == {"href": LINK, "text": "Open in gripewatch"}


def test_alertmanager(hook):
    send({"type": "alertmanager", "urls": [hook.url]}, Kind.OPENED, facts(url=LINK))
    assert hook.taken[0][0]["generatorURL"] == LINK


def test_a_chat_message_starts_with_it_undefused(hook, secret):
    send({"type": "apprise", "url": secret(hook.url.replace("http", "json"))}, Kind.OPENED, facts(url=LINK))
    assert hook.taken[0]["message"].startswith(f"Open in gripewatch: {LINK}")
