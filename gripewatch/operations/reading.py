"""Reads a file of reviews in chunks, for every command that takes one."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from zoneinfo import ZoneInfo

from models.errors import BadInputError
from models.records import Review
from producers.files.reading import ReadOptions, Refusal, ReviewFile

Progress = Callable[[float], None]
OnRefusal = Callable[[Refusal], None]

_MOST_CHARACTERS = 8_000_000


def read_options(
    columns: Sequence[str], timezone: str | None, day_first: bool | None, encoding: str | None, *, timed: bool
) -> ReadOptions:
    return ReadOptions(_mapping(columns), _zone(timezone), day_first, timed, encoding)


def layout_of(file: ReviewFile, options: ReadOptions) -> str:
    """With the zone, since one export read in two zones tells its times in two ways."""
    return f"{file.layout} {options.zone or ''}".strip()


def chunks_of(file: ReviewFile, size: int, refuse: OnRefusal, progress: Progress) -> Iterator[list[Review]]:
    """Smaller ones where the reviews are long."""
    rows = iter(file)
    chunk: list[Review] = []
    characters = 0
    while some := list(islice(rows, 100)):
        for row in some:
            if isinstance(row, Refusal):
                refuse(row)
            else:
                chunk.append(row)
                characters += len(row.text)
        if len(chunk) >= size or characters > _MOST_CHARACTERS:
            yield chunk
            progress(file.fraction_read())
            chunk, characters = [], 0
    if chunk:
        yield chunk


def _mapping(columns: Sequence[str]) -> dict[str, str]:
    pairs = [column.partition("=") for column in columns]
    for field, equals, _ in pairs:
        if not equals:
            raise BadInputError(f"--column takes FIELD=COLUMN, such as text=Body, not {field!r}")
    return {field.strip(): column.strip() for field, _, column in pairs}


def _zone(name: str | None) -> ZoneInfo | None:
    try:
        return None if name is None else ZoneInfo(name)
    except KeyError, ValueError, OSError:
        raise BadInputError(f"--timezone takes a name such as Europe/Paris or UTC, not {name!r}") from None
