import json
import os
import signal
import socket
import stat
import subprocess

import httpx
import psutil
import pytest

from tests.running import PROGRAM, Stack, free_port, gripewatch, in_process, stop_cleanly, survivors
from tests.support import wait_until

REVIEW = {"text": "It crashes", "created_at": "2026-03-01T12:00:00Z"}


def test_status_lists_every_role(stack):
    status = wait_until(lambda: (current := stack.status())["ready"] and current)
    assert {each["role"] for each in status["processes"]} == {
        "postgres",
        "redis",
        "scorer",
        "worker",
        "beat",
        "flower",
        "web",
    }
    assert stack.run("status").stdout.startswith("Ready.")


def test_a_second_up_on_the_same_home_is_refused(stack):
    assert "already running" in stack.run("up", "--port", free_port(), expect=1).stderr
    assert stack.standing()["processes"]


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} is in use" in Stack(tmp_path).run("up", "--port", port, expect=1).stderr


def test_commands_say_when_nothing_runs(tmp_path):
    idle = Stack(tmp_path)
    assert idle.status() | {"missing": []} == {"ready": False, "apps": [], "processes": [], "missing": []}
    assert "gripewatch up" in idle.apply({"apps": []}, expect=1).stderr


def test_a_killed_up_leaves_nothing_running(tmp_path, receiver):
    (folder := tmp_path / ("a path too long for a socket " * 4).strip()).mkdir()
    own = Stack(folder, {"GRIPEWATCH_TOKEN": ""})
    with own.running():
        own.watch("wallet", receiver)
        token_file = own.home / "token"
        assert stat.S_IMODE(token_file.stat().st_mode) == 0o600
        own.request("POST", "/api/v1/apps/wallet/reviews", token_file.read_text().strip(), json=[REVIEW])
        assert own.scored("wallet")["scored"] == 1
        family = psutil.Process(own.process.pid).children(recursive=True)
        own.process.kill()
        wait_until(lambda: own.process.poll() and not survivors(family))


@pytest.mark.parametrize(
    ("variable", "url"),
    [("DATABASE_URL", "mysql://me:hunter2@127.0.0.1/x"), ("REDIS_URL", "redis://:hunter2/x@127.0.0.1")],
)
def test_a_wrong_server_url_is_named_and_not_shown(variable, url):
    message = gripewatch("status", env={variable: url}, expect=2).stderr
    assert variable in message
    assert "hunter2" not in message


def test_the_demo_pages_gives_a_signed_in_link_and_stops_at_ctrl_c(tmp_path):
    env = os.environ | {"GRIPEWATCH_HOME": str(tmp_path / "home"), "GRIPEWATCH_TOKEN": "never shown"}
    with subprocess.Popen([PROGRAM, "demo"], env=env, stdout=subprocess.PIPE, text=True) as demo:
        try:
            shown = ""
            while not (link := next(demo.stdout)).startswith("http"):
                shown += link
            with httpx.Client(follow_redirects=True, headers={"Accept": "text/html"}, timeout=60) as browser:
                incident = browser.get(link.strip()).raise_for_status()
            stop_cleanly(demo, signal.SIGINT)
        finally:
            demo.terminate()
        assert demo.stdout.read() == ""
    assert "synthetic" in shown
    assert "complaints about login" in shown.partition("PAGE")[2]
    assert incident.url.path.startswith("/incidents/")
    assert "login" in incident.text
    assert "never" not in link
    demo_home = {"GRIPEWATCH_HOME": str(tmp_path / "home" / "demo")}
    assert json.loads(in_process("status", "--json", env=demo_home).stdout)["processes"] == []
