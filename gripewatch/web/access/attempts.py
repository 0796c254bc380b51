"""A limit on guessing tokens. It is kept in this process, so that it holds whichever server is down."""

from collections.abc import Hashable
from math import ceil
from threading import Lock
from time import monotonic

from fastapi import HTTPException, Request

_WINDOW_SECONDS = 300


class Attempts:
    """Each address's failures. All are forgotten five minutes after the first."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._failures: dict[str, set[Hashable]] = {}
        self._until = 0.0
        self._lock = Lock()

    def check(self, request: Request) -> None:
        left = ceil(self._until - monotonic())
        if left > 0 and len(self._failures.get(_address(request), ())) >= self._limit:
            message = f"too many wrong tokens came from your address; try again in {left} seconds"
            raise HTTPException(429, message, {"Retry-After": str(left)})

    def fail(self, request: Request, guess: Hashable) -> None:
        """Equal guesses count once."""
        with self._lock:
            if monotonic() >= self._until:
                self._failures, self._until = {}, monotonic() + _WINDOW_SECONDS
            self._failures.setdefault(_address(request), set()).add(guess)


def _address(request: Request) -> str:
    return request.client.host if request.client else ""
