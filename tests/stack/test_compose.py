"""No Docker engine is needed: each service's command and health check runs here, alone, against real servers."""

import os
import subprocess
from pathlib import Path

import pytest
import yaml

from gripewatch.stack.programs import server_programs
from gripewatch.stack.roles import Role
from tests.running import PROGRAM, Stack, free_port, in_process
from tests.support import wait_until

SERVICES = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_text())["services"]


@pytest.fixture
def start(tmp_path):
    started = []
    yield lambda command, env: started.append(subprocess.Popen(command, env=env, cwd=tmp_path))
    for process in reversed(started):
        process.terminate()
        process.wait(60)


def test_ports_are_on_loopback_and_no_password_has_a_default():
    assert [port[:10] for service in SERVICES.values() for port in service.get("ports", ())] == ["127.0.0.1:"] * 2
    for service in SERVICES.values():
        secrets = [
            value for name, value in service["environment"].items() if name not in ("POSTGRES_USER", "DATABASE_URL")
        ]
        assert secrets
        assert all(":?" in value for value in secrets)
    assert {"postgres", "redis", "migrate", "scorer-gpu", *Role} == set(SERVICES)


def test_each_role_runs_alone_and_together_they_score(tmp_path, servers, database, start, receiver):
    redis_port = free_port()
    own = Stack(
        tmp_path, {"DATABASE_URL": servers.database_url(), "REDIS_URL": f"redis://:hunter2@127.0.0.1:{redis_port}/0"}
    )
    env = os.environ | own.env | {"REDISCLI_AUTH": "hunter2", "PATH": f"{server_programs()}:{os.environ['PATH']}"}
    *shell, script = SERVICES["redis"]["command"]
    start(
        [*shell, script.replace("$$", "$").replace("appendonly", f"bind 127.0.0.1\nport {redis_port}\nappendonly")], env
    )
    own.run(*SERVICES["migrate"]["command"])
    own.run("health", "web", expect=1)

    ports = {"web": own.port, "flower": own.flower_port}
    for role in Role:
        command = [part.replace("0.0.0.0", "127.0.0.1") for part in SERVICES[role]["command"]]
        start([PROGRAM, *command, *(["--port", str(ports[role])] if role in ports else [])], env)
    wait_until(lambda: own.standing()["ready"])
    for role in Role:
        in_process(*SERVICES[role]["healthcheck"]["test"][2:], env=own.env)
    own.watch("wallet", receiver)
    own.post("wallet", [{"text": "It crashes", "created_at": "2026-03-01T12:00:00Z"}])
    assert own.scored("wallet")["scored"] == 1
