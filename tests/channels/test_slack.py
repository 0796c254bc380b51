from html import unescape

import pytest

from tests.channels.samples import MARKUP, facts, huge_facts, send
from workers.alerting.channels.transport import DeliveryError
from workers.alerting.notices import NoticeType as Kind

LINK = "<https://wiki.example.com/run_book?a=1&amp;b=2|Runbook for login>"


@pytest.mark.parametrize("kind", Kind)
def test_only_what_should_wake_someone_mentions_them(slack, kind):
    notice = send(slack.settings | {"mention": "here"}, kind)
    wakes = kind in (Kind.OPENED, Kind.REMINDER, Kind.MONITORING_RAISED)
    assert slack.live == [["<!here>"] * wakes + [LINK]]
    assert notice.data["summary"] in slack.taken[0]["text"]


@pytest.mark.parametrize(("who", "live"), [("U012AB3CD", "<@U012AB3CD>"), ("S012AB3CD", "<!subteam^S012AB3CD>")])
def test_mentions(slack, who, live):
    send(slack.settings | {"mention": who}, Kind.OPENED)
    assert slack.live == [[live, LINK]]


def test_review_text_stays_text(slack):
    send(slack.settings, Kind.OPENED, facts(MARKUP, MARKUP))
    assert slack.live == [[LINK]]
    objects = [block["text"] for block in slack.taken[0]["blocks"]]
    assert {each["type"] for each in objects if "!channel" in each["text"]} == {"plain_text"}
    assert any(" ".join(MARKUP.split()) in unescape(each["text"]) for each in objects)


def test_a_huge_notice_is_cut_to_fit(slack):
    send(slack.settings, Kind.OPENED, huge_facts())
    assert slack.taken[0]["text"].endswith("…")


def test_an_archived_channel_is_a_permanent_failure(slack):
    slack.answers.append((410, {}))
    with pytest.raises(DeliveryError, match="archived") as caught:
        send(slack.settings, Kind.OPENED)
    assert caught.value.permanent


def test_a_429_without_retry_after_still_slows_the_channel(slack):
    slack.answers.append((429, {}))
    with pytest.raises(DeliveryError) as caught:
        send(slack.settings, Kind.OPENED)
    assert (caught.value.throttled, caught.value.permanent) == (True, False)
