"""What every outgoing request shares, to a store or to a channel."""

from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

import httpx

_LONGEST_WAIT = timedelta(hours=24)


def http_client() -> httpx.Client:
    """Redirects are not followed, so credentials and notices reach only the host that was configured."""
    return httpx.Client(timeout=httpx.Timeout(20, connect=10), headers={"User-Agent": "gripewatch"})


def retry_after(response: httpx.Response) -> timedelta | None:
    header = response.headers.get("Retry-After", "").strip()
    try:
        wait = (
            timedelta(seconds=int(header)) if header.isdecimal() else parsedate_to_datetime(header) - datetime.now(UTC)
        )
    except TypeError, ValueError, OverflowError:
        return None
    return min(max(wait, timedelta()), _LONGEST_WAIT)
