"""Slack's incoming webhooks. Review text goes only into `plain_text` objects, escaped."""

from html import escape
from typing import Any

from models.channel_config import SlackChannel
from workers.alerting.channels.outgoing import WAKING
from workers.alerting.channels.transport import post_json
from workers.alerting.channels.wording import shorten, wording
from workers.alerting.notices import Notice

# Slack refuses a text of over 3,000 characters, and is reported to refuse about 13,000 in all.
_LONGEST_TEXT = 2900
_HINTS = {
    400: "Slack refused the message",
    403: "the webhook is revoked, or may not post there",
    404: "Slack knows no such webhook or channel",
    410: "the Slack channel is archived",
}


def send(channel: SlackChannel, notice: Notice) -> None:
    words = wording(notice)
    texts = [words.title, "\n".join(words.detail_lines), "\n".join(words.quotes)]
    blocks = [_section({"type": "plain_text", "text": _fit(text), "emoji": False}) for text in texts if text]
    markup = [_mention(channel.mention)] if channel.mention and notice.type in WAKING else []
    for text, url in words.links.items():
        link = f"<{_escape(url).replace('|', '%7C')}|{_escape(text)}>"
        if len("\n".join([*markup, link])) <= _LONGEST_TEXT:
            markup.append(link)
    if markup:
        blocks.append(_section({"type": "mrkdwn", "text": "\n".join(markup), "verbatim": True}))
    message = {"text": _fit(words.title), "mrkdwn": False, "unfurl_links": False, "blocks": blocks}
    post_json(channel.url, message, _HINTS)


def _section(text: dict[str, Any]) -> dict[str, Any]:
    return {"type": "section", "text": text}


def _mention(who: str) -> str:
    if who in ("here", "channel"):
        return f"<!{who}>"
    return f"<!subteam^{who}>" if who.startswith("S") else f"<@{who}>"


def _escape(text: str) -> str:
    return escape(text, quote=False)


def _fit(text: str) -> str:
    """Cut first and measured as escaped, so that no entity is cut in two. An emoji may count twice."""
    return _escape(shorten(text, _LONGEST_TEXT, lambda char: len(_escape(char).encode("utf-16-le")) // 2))
