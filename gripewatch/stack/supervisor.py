"""Keeps processes running, and leaves none behind."""

import ctypes
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import psutil
from filelock import FileLock, Timeout

from gripewatch.console import say
from gripewatch.stack.process_file import process_file, recorded_processes
from models.errors import GripewatchError
from models.settings import Settings

_STOP_SECONDS = 8
_STEADY_SECONDS = 30  # a process that lived this long is restarted at once
_LONGEST_PAUSE_SECONDS = 5
_LARGEST_LOG_BYTES = 20_000_000
_PR_SET_PDEATHSIG = 1


@dataclass(frozen=True)
class Service:
    name: str
    role: str
    command: list[str]
    launch: dict[str, Any] = field(default_factory=dict)  # more arguments for Popen
    stop_signal: signal.Signals = signal.SIGTERM


@dataclass
class _Child:
    service: Service
    process: subprocess.Popen[bytes] | None = None
    started_at: float = 0
    restart_at: float = 0
    quick_deaths: int = 0


class Supervisor:
    """One for a home. Leaving its `with` block stops everything that it started."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._stages: list[list[_Child]] = []
        self._is_unrecorded = False
        self._lock = FileLock(settings.home / "up.lock", timeout=0)

    def __enter__(self) -> Self:
        self._settings.make_home()
        try:
            self._lock.acquire()
        except Timeout:
            raise GripewatchError(
                f"gripewatch is already running on {self._settings.home}. "
                "Stop it first, or set GRIPEWATCH_HOME to another folder."
            ) from None
        self._settings.logs.mkdir(mode=0o700, exist_ok=True)
        # Whatever is still recorded outlived a supervisor that was killed.
        _stop([(each.process, signal.SIGINT) for each in recorded_processes(self._settings) if each.process])
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        for stage in reversed(self._stages):
            alive = [child for child in stage if child.process and child.process.poll() is None]
            _stop([(psutil.Process(child.process.pid), child.service.stop_signal) for child in alive if child.process])
        process_file(self._settings).unlink(missing_ok=True)
        self._lock.release()

    def start(self, services: Sequence[Service]) -> None:
        """Start one stage. Stages stop in reverse order."""
        self._stages.append([])
        self.add(services)

    def add(self, services: Sequence[Service]) -> None:
        """Start more in the latest stage."""
        self._stages[-1] += [_Child(service) for service in services]
        self.tend()

    def tend(self) -> None:
        """Notice deaths and restart what is due."""
        for child in self._children():
            if child.process and (status := child.process.poll()) is not None:
                self._bury(child, status)
            if child.process is None and time.monotonic() >= child.restart_at:
                self._spawn(child)
            self._trim_log(child.service)
        if self._is_unrecorded:
            self._record()

    def replace(self, name: str, cause: str) -> None:
        for child in self._children():
            if child.service.name == name and child.process:
                _tell(f"{name} {cause}.")
                _kill_group(child.process.pid)

    def failing(self) -> list[Path]:
        """The logs of the services that keep dying as soon as they start."""
        return [self._log(child.service) for child in self._children() if child.quick_deaths >= 4]

    def _children(self) -> list[_Child]:
        return [child for stage in self._stages for child in stage]

    def _log(self, service: Service) -> Path:
        return self._settings.logs / f"{service.name}.log"

    def _bury(self, child: _Child, status: int) -> None:
        assert child.process
        _kill_group(child.process.pid)
        child.quick_deaths = child.quick_deaths + 1 if time.monotonic() - child.started_at < _STEADY_SECONDS else 0
        child.restart_at = time.monotonic() + min(0.25 * 2 ** min(child.quick_deaths, 10), _LONGEST_PAUSE_SECONDS)
        child.process = None
        _tell(f"{child.service.name} stopped with status {status}; restarting it. Its log: {self._log(child.service)}")

    def _spawn(self, child: _Child) -> None:
        service = child.service
        launch: dict[str, Any] = {"cwd": self._settings.home, **service.launch}
        with self._log(service).open("ab") as log:
            child.process = subprocess.Popen(
                service.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C reaches only the supervisor, which stops things in order
                preexec_fn=partial(_die_with_parent, service.stop_signal),
                **launch,
            )
        child.started_at, self._is_unrecorded = time.monotonic(), True

    def _record(self) -> None:
        records = []
        for child in self._children():
            pid = child.process.pid if child.process else None
            born = psutil.Process(pid).create_time() if pid else None
            records.append({"name": child.service.name, "role": child.service.role, "pid": pid, "born": born})
        draft = process_file(self._settings).with_suffix(".draft")
        with _despite_a_full_disk():
            draft.write_text(json.dumps(records))
            draft.replace(process_file(self._settings))
            self._is_unrecorded = False

    def _trim_log(self, service: Service) -> None:
        with _despite_a_full_disk():
            log = self._log(service)
            if log.stat().st_size > _LARGEST_LOG_BYTES:
                log.with_suffix(".log.1").write_bytes(log.read_bytes())
                os.truncate(log, 0)


def _despite_a_full_disk() -> suppress:
    return suppress(OSError)


def _tell(message: str) -> None:
    with _despite_a_full_disk():
        say(message)


def _die_with_parent(stop_signal: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(stop_signal))


def _stop(targets: Sequence[tuple[psutil.Process, signal.Signals]]) -> None:
    family = [process for process, _ in targets]
    for process, stop_signal in targets:
        with suppress(psutil.Error):
            family += process.children(recursive=True)
            process.send_signal(stop_signal)
    psutil.wait_procs([process for process, _ in targets], timeout=_STOP_SECONDS)
    for process in family:
        with suppress(psutil.Error):
            process.kill()
    psutil.wait_procs([process for process, _ in targets], timeout=_STOP_SECONDS)


def _kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
