import json
import os
import signal
import socket
import stat
import subprocess

import httpx
import psutil
import pytest

from tests.running import PROGRAM, Stack, free_port, gripewatch
from tests.support import wait_until

REVIEW = {"text": "It crashes", "created_at": "2026-03-01T12:00:00Z"}


def survivors(processes):
    return [each for each in processes if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]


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


def test_stopping_leaves_nothing_running_and_keeps_the_data(tmp_path, receiver):
    (folder := tmp_path / ("a path too long for a socket " * 4).strip()).mkdir()
    own = Stack(folder, {"GRIPEWATCH_TOKEN": ""})
    for count, stop in enumerate([signal.SIGKILL, signal.SIGINT], 1):
        with own.running():
            own.watch("wallet", receiver)
            token_file = own.home / "token"
            assert stat.S_IMODE(token_file.stat().st_mode) == 0o600
            own.request(
                "POST", "/api/v1/apps/wallet/reviews", token_file.read_text().strip(), json=[REVIEW | {"id": count}]
            )
            assert own.scored("wallet")["scored"] == count
            family = psutil.Process(own.process.pid).children(recursive=True)
            own.process.send_signal(stop)
            if stop == signal.SIGKILL:
                wait_until(lambda family=family: not survivors(family))
            else:
                assert own.process.wait(60) == 0
                assert survivors(family) == []


def test_the_users_own_servers_replace_the_embedded_ones(tmp_path, servers, database, receiver):
    own = Stack(tmp_path, {"DATABASE_URL": servers.database_url(), "REDIS_URL": servers.redis_url()})
    with own.running():
        own.watch("wallet", receiver)
        own.post("wallet", [REVIEW])
        assert own.scored("wallet")["scored"] == 1
        assert not {"postgres", "redis"} & {each["role"] for each in own.standing()["processes"]}
        own.run("health", "scorer")
        family = psutil.Process(own.process.pid).children(recursive=True)
    assert (own.process.returncode, survivors(family)) == (0, [])
    assert not (own.home / "postgres").exists()


@pytest.mark.parametrize(
    ("variable", "url"),
    [("DATABASE_URL", "mysql://me:hunter2@127.0.0.1/x"), ("REDIS_URL", "redis://:hunter2/x@127.0.0.1")],
)
def test_a_wrong_server_url_is_named_and_not_shown(variable, url):
    message = gripewatch("status", env={variable: url}, expect=2).stderr
    assert variable in message
    assert "hunter2" not in message


def test_the_demo_pages_and_stops(tmp_path):
    env = {"GRIPEWATCH_HOME": str(tmp_path / "home")}
    shown = gripewatch("demo", "--exit", env=env).stdout
    assert "synthetic" in shown
    assert "complaints about login" in shown.partition("PAGE")[2]
    demo_home = {"GRIPEWATCH_HOME": str(tmp_path / "home" / "demo")}
    assert json.loads(gripewatch("status", "--json", env=demo_home).stdout)["processes"] == []


def test_the_demo_ends_with_a_link_that_opens_the_incident_signed_in(tmp_path):
    env = os.environ | {"GRIPEWATCH_HOME": str(tmp_path / "home"), "GRIPEWATCH_TOKEN": "never shown"}
    with subprocess.Popen([PROGRAM, "demo"], env=env, stdout=subprocess.PIPE, text=True) as demo:
        try:
            link = next(line for line in demo.stdout if line.startswith("http")).strip()
            with httpx.Client(follow_redirects=True, headers={"Accept": "text/html"}) as browser:
                incident = browser.get(link).raise_for_status()
        finally:
            demo.terminate()
        assert demo.stdout.read() == ""
    assert incident.url.path.startswith("/incidents/")
    assert "login" in incident.text
    assert "never" not in link
