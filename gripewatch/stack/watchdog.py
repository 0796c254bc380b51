"""Notices a role that runs and does nothing: frozen, deadlocked, or deaf to Redis."""

import socket
import time
from collections import Counter

from redis import RedisError

from gripewatch.stack.liveness import SIGN_EVERY_SECONDS, living_roles
from gripewatch.stack.process_file import recorded_processes
from gripewatch.stack.roles import Role
from models.settings import settings

# Counted in looks and not in seconds, so that a machine that wakes from sleep is not taken for a frozen one.
_SILENT_LOOKS = 3  # an emptied Redis has no signs either, for a look or two
_SILENT_LOOKS_AT_START = 36


class Watchdog:
    def __init__(self) -> None:
        self._looked_at = time.monotonic()
        self._silent_looks: Counter[int] = Counter()
        self._heard: set[int] = set()

    def hung(self) -> list[str]:
        """Their names."""
        if time.monotonic() - self._looked_at < SIGN_EVERY_SECONDS:
            return []
        self._looked_at = time.monotonic()
        try:
            living = living_roles()
        except RedisError:
            self._silent_looks.clear()
            return []
        roles = {e.name: e.process for e in recorded_processes(settings()) if e.process and e.name in list(Role)}
        pids = {process.pid for process in roles.values()}
        signing = {pid for signs in living.values() for host, pid in signs if host == socket.gethostname()} & pids
        self._heard = (self._heard | signing) & pids
        self._silent_looks = Counter({pid: self._silent_looks[pid] + 1 for pid in pids - signing})
        return [name for name, process in roles.items() if self._is_overdue(process.pid)]

    def _is_overdue(self, pid: int) -> bool:
        return self._silent_looks[pid] >= (_SILENT_LOOKS if pid in self._heard else _SILENT_LOOKS_AT_START)
