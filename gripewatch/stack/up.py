"""Starts the whole stack in order, and keeps it running until a signal comes."""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from redis import RedisError
from sqlalchemy.exc import OperationalError

from gripewatch.console import say
from gripewatch.operations.config import OnEdits, apply_config
from gripewatch.operations.status import missing_parts
from gripewatch.stack.logs import log_level
from gripewatch.stack.roles import LOOPBACK, Role
from gripewatch.stack.servers import embedded_servers
from gripewatch.stack.supervisor import Service, Supervisor
from gripewatch.stack.watchdog import Watchdog
from migrations.upgrade import upgrade
from models.addresses import Address
from models.config import Config
from models.errors import BadInputError, GripewatchError
from models.settings import settings
from producers.redis_client import redis_client

_OWN_SERVER_SECONDS = 15
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
# -P keeps the current folder off the import path.
_GRIPEWATCH = [sys.executable, "-P", "-m", "gripewatch"]


class _Stopped(BaseException):
    """A signal asked for the stack to stop."""


@dataclass(frozen=True)
class Stack:
    supervisor: Supervisor
    port: int
    flower_port: int
    watchdog: Watchdog = field(default_factory=Watchdog)

    def wait_until(self, is_done: Callable[[], bool], pause: float = 0.25) -> None:
        while not is_done():
            time.sleep(pause)
            self.supervisor.tend()
            for name in self.watchdog.hung():
                self.supervisor.replace(name, "gives no sign of life")

    def tell_addresses(self) -> None:
        token = "GRIPEWATCH_TOKEN" if os.environ.get("GRIPEWATCH_TOKEN") else settings().token_file
        say(f"  Pages   {Address.WEB.public(self.port)}  (the API is under /api/v1)")
        say(f"  Flower  {Address.FLOWER.public(self.flower_port)}  (user gripewatch; the password is the token)")
        say(f"  Token   in {token}")
        say(f"  Logs    {settings().logs}")


@contextmanager
def running_stack(config: Config | None, port: int, flower_port: int, *, throwaway: bool = False) -> Iterator[Stack]:
    """SIGTERM or Ctrl-C ends the `with` block quietly. A throwaway stack starts with an empty database."""
    os.environ["GRIPEWATCH_HOME"] = str(settings().home)
    for number in _STOP_SIGNALS:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, _stop)
    try:
        with Supervisor(settings()) as supervisor:
            try:
                stack = Stack(supervisor, port, flower_port)
                _start(stack, config, throwaway)
                yield stack
            finally:
                _ignore_signals()
    except _Stopped:
        say("Stopped.")


def is_free(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True


def _start(stack: Stack, config: Config | None, throwaway: bool) -> None:
    ports = {Role.WEB: stack.port, Role.FLOWER: stack.flower_port}
    if stack.port == stack.flower_port:
        raise BadInputError("--port and --flower-port must differ")
    for port, option in (stack.port, "--port"), (stack.flower_port, "--flower-port"):
        if not is_free(port):
            raise GripewatchError(f"port {port} is in use, or not allowed; choose another with {option}")
    # A wrong setting stops here, with its name, and not in a role that keeps restarting.
    settings().token()
    Address.WEB.public(stack.port)
    Address.FLOWER.public(stack.flower_port)
    log_level()
    stack.supervisor.start(embedded_servers(settings(), throwaway))
    _reach(stack, "REDIS_URL", settings().own_redis_url, redis_client().ping)
    _reach(stack, "DATABASE_URL", settings().own_database_url, upgrade)
    for line in apply_config(config, OnEdits.KEEP) if config else ():
        say(line)

    def service(role: Role) -> Service:
        port = ["--port", str(ports[role])] if role in ports else []
        return Service(role.value, role.kind, [*_GRIPEWATCH, "run", role.value, *port])

    # Flower goes first, as it sees only the tasks that run after it starts.
    stack.supervisor.start([service(role) for role in reversed(Role) if role is not Role.SCORER])
    # In a process of its own, so that the progress bar shows here and the memory is given back.
    with subprocess.Popen([*_GRIPEWATCH, "fetch-models"]) as fetching:
        try:
            stack.wait_until(lambda: fetching.poll() is not None)
        finally:
            fetching.kill()
    stack.supervisor.add([service(Role.SCORER)])
    stack.wait_until(lambda: _can_go_on(stack) and not missing_parts())


def _reach(stack: Stack, variable: str, own_url: str | None, connect: Callable[[], object]) -> None:
    """An embedded server gets as long as its recovery takes."""
    deadline = time.monotonic() + _OWN_SERVER_SECONDS

    def answers() -> bool:
        try:
            connect()
        except (OperationalError, RedisError) as error:
            if own_url and time.monotonic() > deadline:
                raise GripewatchError(f"cannot use {variable}: {getattr(error, 'orig', error)}".strip()) from None
            return not _can_go_on(stack)
        return True

    stack.wait_until(answers, pause=0.1)


def _can_go_on(stack: Stack) -> bool:
    for log in stack.supervisor.failing():
        ending = "\n".join(log.read_text(errors="replace").splitlines()[-8:])
        raise GripewatchError(f"{log.stem} does not start. {log} ends:\n{ending}")
    return True


def _stop(*_: object) -> None:
    _ignore_signals()
    raise _Stopped


def _ignore_signals() -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
