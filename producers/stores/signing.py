"""Signed tokens, by which the stores' own APIs know a key."""

import time
from functools import lru_cache
from typing import Any

import jwt

from producers.stores.errors import StoreError

_SKEW_SECONDS = 60
_LIFE_SECONDS = 15 * 60  # Apple refuses more than 20 minutes

# Checking an RSA key takes far longer than the rest of a poll.
_loaded_key = lru_cache(maxsize=256)(jwt.Key.load)


def signed_token(claims: dict[str, Any], key: str, algorithm: str, key_id: str | None, expected: str) -> str:
    now = int(time.time())
    times = {"iat": now - _SKEW_SECONDS, "exp": now + _LIFE_SECONDS}
    # An environment variable often holds a key's line breaks as escapes.
    pem = key.replace("\\n", "\n")
    try:
        return jwt.encode(
            claims | times, _loaded_key(pem, algorithm), algorithm, headers={"kid": key_id} if key_id else None
        )
    except jwt.PyJWTError, ValueError, TypeError, AttributeError:
        raise StoreError(f"`key` is not {expected}") from None
