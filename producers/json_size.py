"""Measures JSON before it is parsed, since a value takes many times its text in memory."""

from collections.abc import Iterator
from itertools import accumulate

MAX_DEPTH = 200
TOO_DEEP = f"is nested deeper than the limit of {MAX_DEPTH} levels"

_BLOCK = 1 << 18
_NOT_STRUCTURE = bytes(set(range(256)) - set(b"[]{},"))
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")  # 1 and -1, as signed bytes


def excess_in(body: bytes, most_values: int) -> str | None:
    """The limit that it is past, if any. Whether it is JSON at all is for the parser to say."""
    values = depth = 0
    for marks in _structure(body):
        steps = marks.translate(_STEPS, b",")
        depths = list(accumulate(memoryview(steps).cast("b"), initial=depth))
        depth = depths[-1]
        values += len(marks) - steps.count(b"\xff")  # a comma or an opening bracket stands before each
        if max(depths) > MAX_DEPTH:
            return TOO_DEEP
        if values > most_values:
            return f"holds more than the limit of {most_values:,} JSON values"
        if depth < 0:  # the parser stops here
            break
    return None


def _structure(body: bytes) -> Iterator[bytes]:
    """The brackets and commas outside strings, a block at a time."""
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    in_string = 0
    for start in range(0, len(unescaped), _BLOCK):
        pieces = unescaped[start : start + _BLOCK].split(b'"')
        yield b"".join(pieces[in_string::2]).translate(None, _NOT_STRUCTURE)
        in_string = (in_string + len(pieces) - 1) % 2
