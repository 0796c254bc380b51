"""What channels share: one request, and the verdict on its failure."""

import logging
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import httpx
import orjson

from models.schema import check_url
from models.secrets import Secret, SecretError
from producers.http import http_client, retry_after

log = logging.getLogger(__name__)
logging.getLogger("httpx").setLevel(logging.WARNING)  # below that it logs each URL, and a URL can be a credential

JSON = {"Content-Type": "application/json"}


class DeliveryError(Exception):
    """Its message is stored and shown, so it never holds a URL, a key, or anything that the service said."""

    def __init__(
        self, cause: str, *, permanent: bool = False, throttled: bool = False, retry_after: timedelta | None = None
    ) -> None:
        super().__init__(cause)
        self.permanent = permanent
        self.throttled = throttled  # the whole channel must wait
        self.retry_after = retry_after


class UnexpectedError(DeliveryError):
    """A fault of ours or of a library, not of the service."""


@contextmanager
def only_delivery_errors() -> Iterator[None]:
    """Any other exception is logged by its type and place alone, since its message could hold a credential."""
    try:
        yield
    except DeliveryError:
        raise
    except Exception as error:
        log.error("%s in a channel:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
        raise UnexpectedError(f"an unexpected {type(error).__name__}; the log shows where") from None


def reveal(value: str | Secret) -> str:
    """A missing secret is a temporary failure: the notice goes out once someone has put it in place."""
    try:
        return value if isinstance(value, str) else value.reveal()
    except SecretError as error:
        raise DeliveryError(str(error)) from None


def post_json(url: str | Secret, body: Any, hints: Mapping[int, str] | None = None) -> None:
    request("POST", url, orjson.dumps(body), JSON, hints)


def request(
    method: str,
    url: str | Secret,
    content: bytes = b"",
    headers: Mapping[str, str] | None = None,
    hints: Mapping[int, str] | None = None,
) -> None:
    """`hints` explain statuses."""
    try:
        address = check_url(reveal(url))
        with http_client() as client, client.stream(method, address, content=content, headers=headers) as response:
            status = response.status_code
    except ValueError, httpx.InvalidURL:
        raise DeliveryError("its URL is not a valid http:// or https:// address") from None
    except httpx.HTTPError as error:
        raise DeliveryError(f"no answer ({type(error).__name__})") from None
    if response.is_success:
        return
    hint = "redirects are not followed" if 300 <= status < 400 else (hints or {}).get(status)
    cause = f"HTTP {status}: {hint}" if hint else f"HTTP {status}"
    if status < 500 and status not in (408, 425, 429):
        raise DeliveryError(cause, permanent=True)
    wait = retry_after(response)
    raise DeliveryError(cause, throttled=status == 429 or wait is not None, retry_after=wait)
