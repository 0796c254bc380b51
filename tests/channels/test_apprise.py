import logging

import pytest

from tests.channels.samples import MARKUP, RUNBOOK, facts, huge_facts, send
from workers.alerting.channels.transport import DeliveryError
from workers.alerting.notices import NoticeType as Kind


@pytest.fixture
def chat(hook, secret):
    """Apprise's generic JSON service."""
    return {"type": "apprise", "url": secret(hook.url.replace("http", "json") + "/a-token")}


def test_review_text_stays_text_in_an_email(mailbox):
    notice = send(mailbox.settings, Kind.OPENED, facts(MARKUP, "1\r\nBcc: other@example.com"))
    [message] = mailbox.messages
    assert mailbox.recipients == ["oncall@example.com"]
    assert (message["Subject"], message["Bcc"]) == (f"[Page] {notice.data['summary']}", None)
    assert message.get_content_type() == "text/plain"
    assert " ".join(MARKUP.split()) in message.get_content()
    assert RUNBOOK in message.get_content()
    assert "\nBcc" not in message.get_content()


def test_review_text_stays_text_in_an_html_email(mailbox, secret):
    send(mailbox.settings | {"url": secret(mailbox.url + "&format=html")}, Kind.OPENED, facts(MARKUP, "<img src=x>"))
    html = mailbox.messages[0].get_body(["html"]).get_content()
    assert "&lt;img" in html
    assert "<img" not in html


def test_a_refused_email_is_a_temporary_failure(mailbox):
    mailbox.reply = "451 Try again later"
    with pytest.raises(DeliveryError, match="did not take it") as caught:
        send(mailbox.settings, Kind.OPENED)
    assert not caught.value.permanent


@pytest.mark.parametrize("kind", Kind)
def test_every_type_has_its_level(hook, chat, kind):
    levels = {
        Kind.OPENED: "failure",
        Kind.REMINDER: "failure",
        Kind.MONITORING_RAISED: "warning",
        Kind.RESOLVED: "success",
        Kind.MONITORING_CLEARED: "success",
    }
    notice = send(chat, kind)
    assert hook.taken[0]["type"] == levels.get(kind, "info")
    assert notice.data["summary"] in hook.taken[0]["title"]


def test_other_services_get_no_markup_from_a_review(hook, chat):
    send(chat, Kind.OPENED, facts(MARKUP, MARKUP, runbooks={}))
    message = hook.taken[0]["message"]
    assert "＜!channel＞" in message
    assert not set(message) & set("<>@*`[]{}\r\u2028")
    assert "://" not in message


def test_a_huge_notice_is_cut_to_fit(hook, chat):
    send(chat, Kind.OPENED, huge_facts())
    [taken] = hook.taken
    assert len(taken["message"]) <= 32_768
    assert len(taken["title"]) <= 250


def test_a_failure_logs_no_credential(hook, chat, caplog):
    caplog.set_level(logging.DEBUG)
    hook.answers.append((500, {}))
    with pytest.raises(DeliveryError) as caught:
        send(chat, Kind.OPENED)
    assert hook.requests[0].path == "/a-token"
    assert "a-token" not in caplog.text + str(caught.value)
    assert "error=500" not in caplog.text  # Apprise's own warning


@pytest.mark.parametrize(
    ("url", "cause"),
    [("nonsense://a-token", "Apprise knows"), ("{0} {0}", "not one URL"), ("pagerduty://", "type: pagerduty")],
)
def test_urls_that_are_refused(hook, secret, url, cause):
    with pytest.raises(DeliveryError, match=cause):
        send({"type": "apprise", "url": secret(url.format(hook.url.replace("http", "json")))}, Kind.OPENED)
    assert hook.requests == []
