"""Measures JSON before it is parsed, since a value takes many times its text in memory."""

import re
from itertools import accumulate

MAX_DEPTH = 200
TOO_DEEP = f"is nested deeper than the limit of {MAX_DEPTH} levels"

_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_NOT_STRUCTURE = bytes(set(range(256)) - set(b"[]{},"))
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")  # 1 and -1, as signed bytes


def excess_in(body: bytes, most_values: int) -> str | None:
    """The limit that it is past, if any. Whether it is JSON at all is for the parser to say."""
    most_strings = 2 * most_values + 1  # a key for each value
    bare, strings = _STRING.subn(b"", body, most_strings)
    marks = bare.translate(None, _NOT_STRUCTURE)
    steps = marks.translate(_STEPS, b",")
    if max(accumulate(memoryview(steps)[: 2 * most_values].cast("b")), default=0) > MAX_DEPTH:
        return TOO_DEEP
    if strings == most_strings or len(marks) - steps.count(b"\xff") > most_values:
        return f"holds more than the limit of {most_values:,} JSON values"
    return None
