"""The last guard against a secret in a log or an error, for messages that libraries write."""

import re
from urllib.parse import quote

MASK = "***"
_IN_A_URL = re.compile(r"(://[^\s/:@]*:)[^\s/]+(?=@)|(password=)[^\s&'\"]+")
_known: frozenset[str] = frozenset()


def remember(secret: str) -> str:
    """Gives it back. A short or plain word is passed over: masking it would garble messages, and give it away."""
    global _known
    if secret not in _known and len(secret) >= (12 if secret.isalpha() else 7):
        _known |= {secret, repr(secret)[1:-1], quote(secret, safe="", errors="replace")}
    return secret


def redacted(text: str) -> str:
    """Without the secrets that this process has read, or the password of any URL."""
    for secret in sorted(_known, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return _IN_A_URL.sub(lambda found: (found[1] or found[2]) + MASK, text)
