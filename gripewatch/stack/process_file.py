"""The supervisor's list of its processes, as other commands read it."""

import json
from dataclasses import dataclass
from pathlib import Path

import psutil

from models.settings import Settings


@dataclass(frozen=True)
class RecordedProcess:
    name: str
    role: str
    process: psutil.Process | None  # none if it is not running


def process_file(settings: Settings) -> Path:
    return settings.home / "processes.json"


def recorded_processes(settings: Settings) -> list[RecordedProcess]:
    try:
        records = json.loads(process_file(settings).read_text())
    except FileNotFoundError, NotADirectoryError, ValueError:  # a power cut can leave it empty
        return []
    return [RecordedProcess(each["name"], each["role"], _running(each["pid"], each["born"])) for each in records]


def _running(pid: int | None, born: float) -> psutil.Process | None:
    if pid is None:
        return None
    try:
        process = psutil.Process(pid)
        # Process ids are reused; a second or two allows for adjustments of the clock.
        same = abs(process.create_time() - born) < 2 and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return None
    return process if same else None
