"""JSON's values, decoded from a window that moves along the file."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from producers.files import limits
from producers.files.content import WRONG_ENCODING, is_garbled
from producers.files.limits import UnreadableFileError

# Slower than orjson, but it keeps the version 1.10 whole, and takes the NaN and half emoji that scripts write.
DECODER = json.JSONDecoder(parse_float=str, parse_constant=lambda word: None if word == "NaN" else word)
TOO_LONG = object()

_NOT_SPACE = re.compile(r"\S")
_TRAILING_COMMA = re.compile(r",\s*([]}])")
_LONGEST_WORD = len(r"\ud83d\ude00")


def explained(error: Exception, columns_before: int = 0) -> str:
    if isinstance(error, json.JSONDecodeError):
        cause = f"{error.msg.removesuffix(' at')} at column {columns_before + error.colno}"
        return f"is not valid JSON: {cause}{_hint(error)}"
    if isinstance(error, RecursionError):
        return "is nested deeper than the limit of some 20,000 levels"
    return "has a number with thousands of digits"


def _hint(error: json.JSONDecodeError) -> str:
    if error.doc.startswith(("//", "/*", "```"), error.pos):
        return " (remove the comment or the code fence)"
    return ""


class Window:
    """It only moves forward, and holds about twice the longest value that it decodes."""

    def __init__(self, text: IO[str]) -> None:
        self._text = text
        self._held = ""
        self._at = 0
        self._ended = False
        self._characters_before = self._lines_before = self._columns_before = 0

    @property
    def position(self) -> int:
        return self._characters_before + self._at

    def skip_to(self, position: int) -> None:
        while self.position < position and self.peek():
            self._at = min(position - self._characters_before, len(self._held))

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while True:
            found = _NOT_SPACE.search(self._held, self._at)
            self._at = found.start() if found else len(self._held)
            if self._ended or len(self._held) - self._at > limits.MAX_LINE_LENGTH + _LONGEST_WORD:
                return found[0] if found else ""
            self._move()

    def value(self) -> Any:
        """`TOO_LONG`, without moving, for one that is longer than a line may be."""
        self.peek()
        try:
            value, end = DECODER.raw_decode(self._held, self._at)
        except json.JSONDecodeError as error:
            is_cut = error.msg.startswith("Unterminated") or error.pos >= len(self._held) - _LONGEST_WORD
            if is_cut and not self._ended:
                return TOO_LONG
            raise self._invalid(error) from None
        except (ValueError, RecursionError) as error:
            raise UnreadableFileError(explained(error)) from None
        if end - self._at > limits.MAX_LINE_LENGTH:
            return TOO_LONG
        self._at = end
        return value

    def short_value(self) -> Any:
        if (value := self.value()) is TOO_LONG:
            line = self._lines_before + self._held.count("\n", 0, self._at) + 1
            raise UnreadableFileError(
                f"line {line} starts a value longer than the limit of {limits.MAX_LINE_LENGTH:,} characters"
            )
        return value

    def items(self) -> Iterator[Any]:
        """Of the list that starts here."""
        for _ in self._parts("]"):
            yield self.short_value()

    def keys(self) -> Iterator[str]:
        """Of the object that starts here. The caller reads each key's value."""
        for _ in self._parts("}"):
            self._expect('"', "property name enclosed in double quotes")
            key = self.short_value()
            self._expect(":", "':' delimiter")
            self._at += 1
            yield key

    def _parts(self, closer: str) -> Iterator[None]:
        self.peek()
        self._at += 1
        if self.peek() != closer:
            yield
            while (mark := self.peek()) == ",":
                if (found := _TRAILING_COMMA.match(self._held, self._at)) and found[1] == closer:
                    cause = f"Illegal trailing comma before end of {'array' if closer == ']' else 'object'}"
                    raise self._invalid(json.JSONDecodeError(cause, self._held, self._at))
                self._at += 1
                yield
            if mark != closer:
                self._expect(",", "',' delimiter")
        self._at += 1

    def _expect(self, mark: str, name: str) -> None:
        if self.peek() != mark:
            raise self._invalid(json.JSONDecodeError(f"Expecting {name}", self._held, self._at))

    def _invalid(self, error: json.JSONDecodeError) -> UnreadableFileError:
        cause = explained(error, self._columns_before if error.lineno == 1 else 0)
        return UnreadableFileError(f"line {self._lines_before + error.lineno} {cause}")

    def _move(self) -> None:
        more = self._text.read(limits.MAX_LINE_LENGTH)
        if not more.isascii() and is_garbled(more):
            raise UnreadableFileError(WRONG_ENCODING)
        lines = self._held.count("\n", 0, self._at)
        columns = self._at - self._held.rfind("\n", 0, self._at) - 1
        self._columns_before = columns if lines else self._columns_before + columns
        self._lines_before += lines
        self._characters_before += self._at
        self._held, self._at, self._ended = self._held[self._at :] + more, 0, not more
