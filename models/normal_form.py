"""Unicode normalisation in linear time."""

import unicodedata
from typing import Literal

import regex

_LONGEST_RUN = 300
# Half-width voicing marks are letters, which decompose into combining ones.
_LONG_RUN = regex.compile(rf"([\p{{M}}\uff9e\uff9f]{{{_LONGEST_RUN}}})")


def normalized(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """Python sorts a run of combining marks in quadratic time, so a run that no script needs is taken in parts."""
    if len(text) <= 10 * _LONGEST_RUN or text.isascii():
        return unicodedata.normalize(form, text)
    return "".join(unicodedata.normalize(form, part) for part in _LONG_RUN.split(text))
