"""The embedded Postgres and Redis, on Unix sockets in folders that only their owner can enter."""

import os
import pwd
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

from gripewatch.stack.programs import POSTGRES_MAJOR, server_programs
from gripewatch.stack.supervisor import Service
from models.errors import GripewatchError
from models.settings import Settings


def embedded_servers(settings: Settings, throwaway: bool = False) -> list[Service]:
    if throwaway:
        shutil.rmtree(settings.home / "postgres", ignore_errors=True)
    servers = [] if settings.own_database_url else [embedded_postgres(settings)]
    return servers if settings.own_redis_url else [*servers, _redis(settings)]


def stored_major(settings: Settings) -> int | None:
    """Of the Postgres that wrote the embedded data. No other can read it."""
    data = settings.home / "postgres" / "data"
    try:
        data.stat()  # `exists` would take another user's data for none
    except FileNotFoundError, NotADirectoryError:
        return None
    try:
        return int((data / "PG_VERSION").read_text())
    except OSError, ValueError:
        raise GripewatchError(f"{data} is damaged: its PG_VERSION cannot be read; restore a backup") from None


def embedded_major(settings: Settings) -> int:
    return stored_major(settings) or POSTGRES_MAJOR


def embedded_postgres(settings: Settings) -> Service:
    programs = server_programs(embedded_major(settings))
    folder = settings.home / "postgres"
    folder.mkdir(mode=0o700, exist_ok=True)
    reachable, launch = _unprivileged(folder) if os.geteuid() == 0 else (settings.socket_folder("postgres"), {})
    # The user's own PGPORT or PGDATA is meant for another server.
    launch["env"] = {"PATH": os.defpath, "LC_ALL": "C"}
    if not (folder / "data").exists():
        _initialise(programs, folder, reachable, launch)
    options = {
        "listen_addresses": "",
        "unix_socket_directories": '"{}"'.format(str(reachable).replace('"', '""')),
        "shared_buffers": "256MB",
        "max_wal_size": "2GB",
        "jit": "off",
        "timezone": "UTC",
        "log_min_error_statement": "panic",  # a failed statement would put review text in the log
    }
    command = [str(programs / "postgres"), "-D", str(reachable / "data"), *(f"--{k}={v}" for k, v in options.items())]
    return Service("postgres", "postgres", command, launch, stop_signal=signal.SIGINT)


def _unprivileged(folder: Path) -> tuple[Path, dict[str, Any]]:
    """Run as `nobody`, who gets the folder as an open handle, so that no folder above it has to be opened up."""
    if sys.platform != "linux":
        raise GripewatchError("Postgres will not run as root; start gripewatch as an ordinary user")
    nobody = pwd.getpwnam("nobody")
    os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    handle = os.open(folder, os.O_RDONLY)
    launch = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": [], "pass_fds": [handle], "cwd": "/"}
    return Path(f"/proc/self/fd/{handle}"), launch


def _initialise(programs: Path, folder: Path, reachable: Path, launch: dict[str, Any]) -> None:
    shutil.rmtree(folder / "draft", ignore_errors=True)
    options = ["--username=gripewatch", "--auth=trust", "--encoding=UTF8", "--locale=C"]
    done = subprocess.run(
        [programs / "initdb", *options, reachable / "draft"], capture_output=True, text=True, **launch
    )
    if done.returncode:
        raise GripewatchError(f"could not create the database in {folder}:\n{done.stderr.strip()}")
    (folder / "draft").rename(folder / "data")


def _redis(settings: Settings) -> Service:
    (settings.home / "redis").mkdir(mode=0o700, exist_ok=True)
    options = {
        "port": "0",
        "unixsocket": str(settings.socket_folder("redis") / "redis.sock"),
        "dir": str(settings.home / "redis"),
        # Messages are hints, so there is nothing to keep, and no torn file can stop a restart.
        "save": "",
        "maxmemory-policy": "noeviction",
    }
    arguments = [part for name, value in options.items() for part in (f"--{name}", value)]
    return Service("redis", "redis", [str(server_programs(embedded_major(settings)) / "valkey-server"), *arguments])
