"""The home, the variables, and what this machine has to spare."""

import os
import pwd
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from shlex import quote

import psutil

from gripewatch.operations.doctor.findings import can_write, failed, nearest_existing, ok, warning
from gripewatch.operations.first_use.checking import Check
from gripewatch.stack.logs import log_level
from gripewatch.stack.up import is_free
from models.addresses import Address
from models.errors import BadInputError
from models.settings import settings

GB = 10**9
_LEAST_DISK, _COMFORTABLE_DISK = GB // 4, 3 * GB  # Postgres alone may keep 2 GB of log
_MEMORY_TO_START, _MEMORY_TO_DESCRIBE = 3 * GB, GB
_MEMORY_LIMITS = ("memory.max", "memory/memory.limit_in_bytes")  # cgroup v2, then v1
_SHORTEST_TOKEN = 16


def home_checks() -> Iterator[Check]:
    home, another = settings().home, "set GRIPEWATCH_HOME to a folder of this user's"
    if not can_write(home):
        yield failed("home", f"{nearest_existing(home)} is not a folder that this user can write in", another)
        return
    if not home.exists():
        yield ok("home", f"{home} will be made by `gripewatch up`")
        return
    if home.stat().st_uid != os.geteuid():
        yield warning("home", f"{home} belongs to another user", f"run gripewatch as that user, or {another}")
    # The embedded servers ask for no password: their folders are their only lock.
    closed = {home: 0o002} | dict.fromkeys((home / "postgres", home / "redis", settings().token_file), 0o077)
    exposed = [path for path, bits in closed.items() if path.exists() and path.stat().st_mode & bits]
    for path in exposed:
        yield failed("home", f"{path} is open to other users", f"chmod go-rwx {quote(str(path))}")
    if not exposed:
        yield ok("home", str(home))


def variable_checks() -> Iterator[Check]:
    readers: list[Callable[[], str]] = [log_level, *(partial(address.public, 1) for address in Address)]
    for read in readers:
        try:
            read()
        except BadInputError as error:
            yield failed("environment", str(error), "correct it, or unset it")
    token, file = os.environ.get("GRIPEWATCH_TOKEN", "").strip(), settings().token_file
    if 0 < len(token) < _SHORTEST_TOKEN:
        yield warning("token", "GRIPEWATCH_TOKEN is short enough to guess", "make one with `openssl rand -hex 24`")
    if not token and os.access(file, os.R_OK) and not file.read_bytes().strip():
        yield failed("token", f"{file} is empty", "delete it, and a new token is made")
    if not settings().own_database_url:
        try:
            pwd.getpwuid(os.geteuid())
        except KeyError:
            remedy = "give it one with `useradd`, or set DATABASE_URL"
            yield failed("user", f"uid {os.geteuid()} has no account, which the embedded Postgres needs", remedy)


def disk_check() -> Check:
    free = shutil.disk_usage(place := nearest_existing(settings().home)).free
    message = f"{free / GB:.1f} GB free under {place}"
    if free >= _COMFORTABLE_DISK:
        return ok("disk", message)
    return (warning if free >= _LEAST_DISK else failed)("disk", message, f"free at least {_COMFORTABLE_DISK // GB} GB")


def memory_check(is_running: bool, cgroup: Path = Path("/sys/fs/cgroup")) -> Check:
    for file in _MEMORY_LIMITS:
        with suppress(OSError, ValueError):  # absent, or "max"
            if (limit := int((cgroup / file).read_text())) < _MEMORY_TO_START:
                remedy = f"allow {_MEMORY_TO_START // GB} GB, if every role runs in it"
                return warning("memory", f"this container is limited to {limit / GB:.1f} GB", remedy)
    available, needed = psutil.virtual_memory().available, _MEMORY_TO_DESCRIBE if is_running else _MEMORY_TO_START
    message = f"{available / GB:.1f} GB available"
    return ok("memory", message) if available >= needed else warning("memory", message, f"free {needed // GB} GB")


def port_check(port: int, option: str) -> Check:
    if is_free(port):
        return ok("ports", f"{port} is free")
    return warning("ports", f"{port} is in use, or not allowed", f"stop what holds it, or give `up` another {option}")
