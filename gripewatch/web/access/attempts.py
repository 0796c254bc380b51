"""The limit on guessing tokens, for requests."""

from collections.abc import Hashable

from fastapi import HTTPException, Request

from gripewatch.attempts import Attempts, too_many


class RequestAttempts:
    def __init__(self, limit: int) -> None:
        self._attempts = Attempts(limit)

    def check(self, request: Request) -> None:
        if seconds := self._attempts.seconds_to_wait(_address(request)):
            raise HTTPException(429, too_many(seconds), {"Retry-After": str(seconds)})

    def fail(self, request: Request, guess: Hashable) -> None:
        self._attempts.fail(_address(request), guess)


def _address(request: Request) -> str:
    return request.client.host if request.client else ""
