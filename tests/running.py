"""Runs gripewatch as a user does: as a program, in a folder of its own."""

import io
import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import httpx
import psutil
import pytest
import yaml

from gripewatch.cli.main import main
from gripewatch.demo.reviews import FEATURES
from gripewatch.operations.config import apply_config
from gripewatch.operations.status import status
from models.config import Config
from tests.support import wait_until

PROGRAM = str(Path(sys.executable).with_name("gripewatch"))
TOKEN = "a test,token:1"


def gripewatch(*arguments, env=None, expect=0, **options):
    done = subprocess.run(
        [PROGRAM, *map(str, arguments)],
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=600,
        **options,
    )
    assert done.returncode == expect, done.stderr or done.stdout
    assert "Traceback" not in done.stderr
    assert "nanobind: leaked" not in done.stderr
    return done


def in_process(*arguments, env=None, expect=0, cwd="."):
    """The same without a new interpreter, for a command that another test runs as a program."""
    stdout, stderr = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True), io.StringIO()
    with (
        environment(env or {}),
        chdir(cwd),
        patch.object(sys, "argv", [PROGRAM, *map(str, arguments)]),
        redirect_stdout(stdout),
        redirect_stderr(stderr),
        pytest.raises(SystemExit) as ending,
    ):
        main()
    done = subprocess.CompletedProcess(
        arguments, ending.value.code, stdout.buffer.getvalue().decode(), stderr.getvalue()
    )
    assert done.returncode == expect, done.stderr or done.stdout
    assert "Traceback" not in done.stderr
    return done


@contextmanager
def environment(variables):
    with pytest.MonkeyPatch.context() as changes:
        for name, value in variables.items():
            changes.setenv(name, value)
        yield


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def survivors(processes):
    return [each for each in processes if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]


def stop_cleanly(process, stop_signal):
    family = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(stop_signal)
    assert process.wait(60) == 0
    wait_until(lambda: not survivors(family), 10)


class Stack:
    """One `gripewatch up`."""

    def __init__(self, folder, env=None):
        self.folder = folder
        self.home = folder / "a home"
        self.env = {"GRIPEWATCH_HOME": str(self.home), "GRIPEWATCH_TOKEN": TOKEN} | (env or {})
        self.port, self.flower_port = free_port(), free_port()
        self.url, self.flower_url = f"http://127.0.0.1:{self.port}", f"http://127.0.0.1:{self.flower_port}"
        self.process = None

    @contextmanager
    def running(self, *arguments):
        command = [
            PROGRAM,
            "up",
            "--port",
            str(self.port),
            "--flower-port",
            str(self.flower_port),
            *map(str, arguments),
        ]
        log = self.folder / "up.log"
        with log.open("w") as output:
            self.process = subprocess.Popen(command, env=os.environ | self.env, cwd=self.folder, stderr=output)
        try:
            wait_until(lambda: self.process.poll() is not None or "is ready" in log.read_text(), 600)
            assert self.process.poll() is None, log.read_text()
            yield self
            if self.process.poll() is None:
                stop_cleanly(self.process, signal.SIGTERM)
        finally:
            self.process.terminate()
            self.process.wait(60)

    def run(self, *arguments, **options):
        return gripewatch(*arguments, env=self.env, cwd=self.folder, **options)

    def apply(self, config, expect=0):
        (self.folder / "config.yaml").write_text(yaml.safe_dump(config))
        return self.run("apply", "config.yaml", expect=expect)

    def watch(self, name, receiver, features=FEATURES, insight=False, **more):
        """Make this the one app, with a webhook to the receiver. Insight would load torch after every page."""
        receiver.app = name
        app = {"name": name, "features": features, "channels": ["oncall"]} | more
        channel = {"name": "oncall", "type": "webhook", "url": receiver.url}
        config = {"apps": [app], "channels": [channel], "insight": {"enabled": insight}}
        with environment(self.env):
            apply_config(Config.model_validate(config, context={"folder": self.folder}))

    def status(self):
        return json.loads(self.run("status", "--json").stdout)

    def standing(self):
        """The same, read in this process. Polling by program would keep a core busy."""
        with environment(self.env):
            return status()

    def app(self, name):
        return next(app for app in self.standing()["apps"] if app["name"] == name)

    def scored(self, name):
        """The app's status once nothing waits."""
        return wait_until(lambda: (app := self.app(name))["waiting"] == 0 and not app["rescoring"] and app)

    def request(self, method, path, token=TOKEN, **options):
        headers = {"Authorization": f"Bearer {token}".encode()} if token else {}
        return httpx.request(method, self.url + path, headers=headers, timeout=60, **options)

    def post(self, name, records, expect=202):
        token = self.env["GRIPEWATCH_TOKEN"]
        response = self.request("POST", f"/api/v1/apps/{name}/reviews", token, content=json.dumps(records))
        assert response.status_code == expect, response.text
        return response.json()
