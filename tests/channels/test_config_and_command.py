import pytest
import yaml

from gripewatch.operations.config import read_config
from models.errors import BadInputError
from tests.channels.fakes import ROUTING_KEY, SLACK_TOKEN
from tests.running import gripewatch, in_process

NOT_HERE = "a secret is not written here"


@pytest.mark.parametrize(
    ("lines", "fault"),
    [
        (["type: pagerduty", "routing_key: hush"], f"line 5: channels[0].routing_key: {NOT_HERE}"),
        (["type: slack", "url: https://example.com/hush"], f"line 5: channels[0].url: {NOT_HERE}"),
        (["type: apprise", "url: mailto://me:hush@example.com"], f"line 5: channels[0].url: {NOT_HERE}"),
        (["type: webhook", "url: http://127.0.0.1/", "secret: hush"], f"line 6: channels[0].secret: {NOT_HERE}"),
        (["type: alertmanager", "urls:", "- http://me:hush@127.0.0.1"], "line 6: channels[0].urls[0]: holds a pass"),
        (["type: alertmanager", "urls: []"], "line 5: channels[0].urls: must not be empty"),
        (["type: alertmanager", "url: http://127.0.0.1"], "line 5: channels[0].url: is not a known key; did you mean"),
        (["type: alertmanager", "labels:", "  app: x"], "line 6: channels[0].labels.app: gripewatch sets"),
        (["type: alertmanager", "labels:", "  a-b: x"], "line 6: channels[0].labels.a-b: a label's name"),
        (["type: pagerduty", "routing_key: {env: K}", "region: asia"], "line 6: channels[0].region: must be 'us' or"),
        (["type: slack", "url: {env: K}", "mention: '@ann'"], "line 6: channels[0].mention: must be here, channel"),
        (["type: pagerduty"], "line 3: channels[0].routing_key: is missing"),
        (["type: email"], "line 3: channels[0]: the type 'email' is unknown; the types are 'webhook'"),
        ([], "line 3: channels[0]: has no type"),
    ],
)
def test_a_wrong_channel_is_named_by_file_line_and_cause(tmp_path, lines, fault):
    path = tmp_path / "config.yaml"
    path.write_text("apps: []\nchannels:\n- name: oncall\n" + "".join(f"  {line}\n" for line in lines))
    with pytest.raises(BadInputError) as caught:
        read_config(path)
    assert f"{path}, {fault}" in str(caught.value)
    assert "hush" not in str(caught.value)


def test_the_command_reports_each_channel_and_needs_no_servers(tmp_path, hook, pagerduty, slack, mailbox):
    services = {"chat": slack, "hook": hook, "pager": pagerduty, "mail": mailbox}
    path = tmp_path / "config.yaml"
    path.write_text(yaml.safe_dump({"apps": [], "channels": [{"name": n} | s.settings for n, s in services.items()]}))
    slack.answers.append((404, {}))
    done = gripewatch("channels", "test", "--config", path, expect=1)
    assert done.stdout.splitlines() == [
        "chat (slack): failed: HTTP 404: Slack knows no such webhook or channel",
        "hook (webhook): sent",
        "pager (pagerduty): sent",
        "mail (apprise): sent",
    ]
    assert SLACK_TOKEN not in done.stderr
    assert ROUTING_KEY not in done.stderr
    assert hook.taken[0]["type"] == "test"
    assert mailbox.messages[0]["Subject"].startswith("[Test]")


def test_the_command_takes_the_applied_channels(outbox, hook):
    outbox.configure(["oncall"], oncall=hook.settings, unused=hook.settings)
    assert in_process("channels", "test").stdout == "oncall (webhook): sent\n"
    assert in_process("channels", "test", "unused").stdout == "unused (webhook): sent\n"
    assert "the channels are: oncall, unused" in in_process("channels", "test", "other", expect=2).stderr
    assert (len(hook.taken), outbox.rows()) == (2, [])
