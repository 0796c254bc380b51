"""What channels share: one request, and the verdict on its failure."""

from collections.abc import Mapping
from datetime import timedelta

import httpx

from models.schema import check_url
from models.secrets import Secret, SecretError
from producers.http import http_client, retry_after


class DeliveryError(Exception):
    """Its message is stored and shown, so it never holds a URL or a key."""

    def __init__(self, cause: str, *, permanent: bool = False, retry_after: timedelta | None = None) -> None:
        super().__init__(cause)
        self.permanent = permanent
        self.retry_after = retry_after


def request(method: str, url: str | Secret, content: bytes = b"", headers: Mapping[str, str] | None = None) -> None:
    try:
        address = check_url(url if isinstance(url, str) else url.reveal())
        with http_client() as client, client.stream(method, address, content=content, headers=headers) as response:
            status = response.status_code
    except SecretError as error:
        raise DeliveryError(str(error)) from None
    except (ValueError, httpx.InvalidURL):
        raise DeliveryError("its URL is not a valid http:// or https:// address") from None
    except httpx.HTTPError as error:
        raise DeliveryError(f"no answer ({type(error).__name__})") from None
    if not response.is_success:
        temporary = status >= 500 or status in (408, 425, 429)
        raise DeliveryError(f"HTTP {status}", permanent=not temporary, retry_after=retry_after(response))
