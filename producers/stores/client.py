"""Requests to a store, bounded in time and size, with failures sorted into kinds."""

import json
import time
from collections.abc import Callable, Collection, Mapping
from typing import Any

import httpx

from producers.http import retry_after
from producers.json_size import excess_in
from producers.stores.errors import DoubtfulError, StoreError, ThrottledError

MAX_ANSWER_BYTES = 20_000_000
MAX_ANSWER_VALUES = 1_000_000
MAX_ANSWER_SECONDS = 20


class RefusedError(StoreError):
    """An HTTP error. Its body stays out of the message, since a server may echo what it was sent."""

    def __init__(self, cause: str, response: httpx.Response, body: bytes) -> None:
        super().__init__(cause, retry_after(response))
        self.status = response.status_code
        self.body = body


def parsed(answer: bytes) -> Any:
    if excess := excess_in(answer, MAX_ANSWER_VALUES):
        raise DoubtfulError(f"the answer {excess}")
    return json.loads(answer)


class StoreClient:
    def __init__(self, http: httpx.Client, spend: Callable[[], None] = lambda: None) -> None:
        self._http = http
        self._spend = spend

    def json(self, method: str, url: str, **options: Any) -> dict[str, Any]:
        try:
            answer = parsed(self.body(method, url, **options))
        except ValueError, RecursionError:
            raise DoubtfulError("the answer is not JSON, or is cut off") from None
        if not isinstance(answer, dict) or answer.keys() & {"error", "errors"}:
            raise DoubtfulError("the answer is an error inside an HTTP 200")
        return answer

    def body(
        self,
        method: str,
        url: str,
        *,
        hints: Mapping[int, str] | None = None,
        throttling: Collection[int] = (),
        counted: bool = True,
        **options: Any,
    ) -> bytes:
        """`hints` explain statuses, `throttling` lists those that mean 429, and `counted` ones use up quota."""
        if counted:
            self._spend()
        host = httpx.URL(url).host
        deadline = time.monotonic() + MAX_ANSWER_SECONDS
        body = bytearray()
        try:
            with self._http.stream(method, url, **options) as response:
                # Each layer can unpack to a thousand times its size before any of it can be counted.
                if "," in response.headers.get("Content-Encoding", ""):
                    raise StoreError(f"the answer from {host} is compressed more than the limit of once")
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > MAX_ANSWER_BYTES:
                        raise StoreError(f"the answer from {host} is over the limit of {MAX_ANSWER_BYTES:,} bytes")
                    if time.monotonic() > deadline:
                        raise StoreError(f"the answer from {host} took over {MAX_ANSWER_SECONDS} seconds")
        except httpx.ConnectError as error:  # nothing has been sent, so the text holds no credential
            raise StoreError(f"cannot connect to {host}: {error}") from None
        except httpx.HTTPError as error:
            raise StoreError(f"no whole answer from {host} ({type(error).__name__})") from None
        status = response.status_code
        if status == httpx.codes.TOO_MANY_REQUESTS or status in throttling:
            raise ThrottledError(f"{host} is throttling requests (HTTP {status})", retry_after(response))
        if status != httpx.codes.OK:
            hint = f": {hints[status]}" if hints and status in hints else ""
            raise RefusedError(f"{host} answered HTTP {status}{hint}", response, bytes(body))
        return bytes(body)
