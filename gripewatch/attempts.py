"""A limit on guessing tokens. It is kept in this process, so that it holds whichever server is down."""

from collections.abc import Hashable
from math import ceil
from threading import Lock
from time import monotonic

SIGN_IN_ATTEMPTS = 10
_WINDOW_SECONDS = 300


class Attempts:
    """Each address's failures. All are forgotten five minutes after the first."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._failures: dict[str, set[Hashable]] = {}
        self._until = 0.0
        self._lock = Lock()

    def seconds_to_wait(self, address: str) -> int:
        is_past_limit = len(self._failures.get(address, ())) >= self._limit
        return max(ceil(self._until - monotonic()), 0) if is_past_limit else 0

    def fail(self, address: str, guess: Hashable) -> None:
        """Equal guesses count once."""
        with self._lock:
            if monotonic() >= self._until:
                self._failures, self._until = {}, monotonic() + _WINDOW_SECONDS
            self._failures.setdefault(address, set()).add(guess)


def too_many(seconds: int) -> str:
    return f"too many wrong tokens came from your address; try again in {seconds} seconds"
