"""Open a file of reviews."""

import gzip
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from typing import IO, Any

import orjson

from models.errors import BadInputError, FieldError
from models.records import Review, SourceName
from producers.records import review_from


@dataclass(frozen=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)
    zone: tzinfo | None = None
    day_first: bool | None = None
    timed: bool = True


@dataclass(frozen=True)
class Refusal:
    place: str
    cause: str


class ReviewFile:
    source: SourceName | None = None
    layout: str = "records"

    def __init__(self, lines: IO[bytes], options: ReadOptions) -> None:
        self._lines = lines
        self._options = options

    def __iter__(self) -> Iterator[Review | Refusal]:
        for number, line in enumerate(self._lines, 1):
            if line.strip():
                try:
                    yield review_from(orjson.loads(line), timed=self._options.timed, zone=self._options.zone)
                except (FieldError, orjson.JSONDecodeError) as error:
                    yield Refusal(f"line {number}", str(error))

    def fraction_read(self) -> float:
        return 0.0


@contextmanager
def open_reviews(path: Path, options: ReadOptions) -> Iterator[ReviewFile]:
    with ExitStack() as stack:
        try:
            stream: Any = sys.stdin.buffer if path == Path("-") else stack.enter_context(path.open("rb"))
        except OSError as error:
            raise BadInputError(f"{path}: {error.strerror}") from None
        yield ReviewFile(gzip.open(stream) if stream.peek(2)[:2] == b"\x1f\x8b" else stream, options)
