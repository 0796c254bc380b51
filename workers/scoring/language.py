"""Names the language of a review."""

import re

import pycld2

_ENOUGH_CHARACTERS = 600
# CLD2 refuses control characters and non-characters, and learns nothing from symbols.
_NOT_WORDS = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufffe-\U0010ffff]")
_MODERN_CODES = {"iw": "he", "jw": "jv", "zh-Hant": "zh"}


def detect_language(text: str) -> str | None:
    """An ISO 639 code, or None when the text shows no language."""
    words = _NOT_WORDS.sub(" ", text[:_ENOUGH_CHARACTERS])
    code: str = pycld2.detect(words, isPlainText=True, bestEffort=True)[2][0][1]
    code = _MODERN_CODES.get(code, code)
    return code if len(code) <= 3 and code not in ("un", "xxx", "zzp") else None
