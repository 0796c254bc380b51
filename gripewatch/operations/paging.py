"""A cursor holds the sort key of a page's last item, so new items never shift a later page."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import to_json

from models.errors import FieldError


def cut[Item](items: Sequence[Item], limit: int, key: Callable[[Item], Any]) -> tuple[list[Item], str | None]:
    """A page and the next one's cursor, given at least one item more than the limit if there are more."""
    cursor = urlsafe_b64encode(to_json(key(items[limit - 1]))).decode().rstrip("=") if len(items) > limit else None
    return list(items[:limit]), cursor


def key_in[Key](cursor: str, kind: TypeAdapter[Key]) -> Key:
    try:
        return kind.validate_json(urlsafe_b64decode(cursor + "=="))
    except ValueError:
        raise FieldError("cursor", "is not one that this list gave; leave it out to start again") from None
