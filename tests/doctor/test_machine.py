import json
import os
import socket
import subprocess

import psutil
import pytest

from gripewatch.operations.doctor import downloads
from gripewatch.operations.doctor.examination import examine
from gripewatch.operations.doctor.machine import memory_check
from models.records import ScorerChoice
from tests.doctor.support import assert_named, needs_namespaces, needs_root, troubles
from tests.running import PROGRAM, free_port, gripewatch


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("GRIPEWATCH_HOME", str(tmp_path / "a home"))
    (tmp_path / "a home").mkdir()
    return tmp_path / "a home"


def printed(output):
    return [f"{each['verdict']} {each['subject']}: {each['message']}" for each in json.loads(output)["checks"]]


def test_a_new_machine_is_told_what_it_lacks_and_nothing_is_written(tmp_path, monkeypatch):
    places = {name: str(tmp_path / name) for name in ("GRIPEWATCH_HOME", "HOME", "XDG_CACHE_HOME", "HF_HOME")}
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)  # set here by an import
    shown = gripewatch("doctor", env=places | {"HF_HUB_OFFLINE": "1"}, expect=1).stdout.splitlines()
    assert_named(shown, "failed", "granite", "not downloaded", "HF_HUB_OFFLINE")
    assert_named(shown, "warning", "describe incidents")
    assert shown[-3:] == [
        "failed   roles: gripewatch is not running",
        "         -> start it with `gripewatch up`",
        "Not healthy.",
    ]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("name", "mode"), [(".", 0o777), ("postgres", 0o755), ("redis", 0o750), ("token", 0o644)])
def test_what_other_users_can_get_at(home, name, mode):
    (home / "token").write_text("a token")
    for each in "postgres", "redis":
        (home / each).mkdir(0o700)
    (home / "token").chmod(0o600)
    assert not [line for line in troubles() if " home:" in line]
    (home / name).chmod(mode)
    assert_named(troubles(), f"failed home: {home / name} is open", f"chmod go-rwx '{home / name}'")


def test_a_home_that_is_a_file(home, monkeypatch):
    (home / "file").touch()
    monkeypatch.setenv("GRIPEWATCH_HOME", str(home / "file" / "home"))
    assert_named(troubles(), "failed home", "file is not a folder")


def test_damaged_data(home):
    (home / "postgres" / "data").mkdir(parents=True)
    assert_named(troubles(), "failed home", "is damaged")


@needs_root
def test_another_users_home(home):
    os.chown(home, 54321, 54321)
    assert_named(troubles(), "warning home", "another user")


def test_wrong_variables_and_tokens(home, monkeypatch):
    (home / "token").touch(0o600)
    assert_named(troubles(), "failed token", "is empty")
    for name, value in ("GRIPEWATCH_TOKEN", "abc"), ("GRIPEWATCH_LOG_LEVEL", "loud"), ("GRIPEWATCH_URL", "example"):
        monkeypatch.setenv(name, value)
        assert_named(troubles(), name)


def test_a_port_in_use(home):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        assert_named(troubles(examine(free_port(), port)), f"ports: {port} is in use", "--flower-port")


def test_too_little_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda real=psutil.virtual_memory: real()._replace(available=2e9))
    (tmp_path / "memory.max").write_text("max\n")
    assert troubles([memory_check(True, tmp_path)]) == []
    assert_named(troubles([memory_check(False, tmp_path)]), "2.0 GB available")
    (tmp_path / "memory.max").write_text("1500000000\n")
    assert_named(troubles([memory_check(True, tmp_path)]), "limited to 1.5 GB")


@needs_namespaces
def test_a_small_read_only_disk_no_account_and_a_driver_that_torch_cannot_use(home, tmp_path):
    mathematics = next(each.path for each in psutil.Process().memory_maps() if "/libm.so" in each.path)
    (tmp_path / "libcuda.so.1").symlink_to(mathematics)
    script = 'mount -t tmpfs -o size=1m,ro none "$GRIPEWATCH_HOME" && exec unshare --map-user=54321 "$0" doctor --json'
    done = subprocess.run(
        ["unshare", "--map-root-user", "--mount", "sh", "-c", script, PROGRAM],
        env=os.environ | {"XDG_CACHE_HOME": str(home), "LD_LIBRARY_PATH": str(tmp_path)},
        capture_output=True,
    )
    assert (done.returncode, done.stderr) == (1, b"")
    for start in "failed home", "failed disk: 0.0 GB", "failed downloads", "failed user", "warning GPU: there is a":
        assert_named(printed(done.stdout), start)


def test_downloads_that_are_absent_or_damaged(tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "installation_mark", lambda _major: tmp_path / "complete")
    scorers = [ScorerChoice(model="/no/such/folder"), ScorerChoice(model="someone/a-model")]
    found = troubles(list(downloads.download_checks(scorers)))
    assert_named(found, "warning", "Postgres and Valkey are not installed")
    assert_named(found, "failed", "/no/such/folder")
    assert_named(found, "someone/a-model is not downloaded", "fetch-models")
    (tmp_path / "complete").touch()
    assert_named(troubles(list(downloads.download_checks([]))), "failed", "programs are missing")
