"""Reads a file of reviews in chunks, for every command that takes one."""

from collections.abc import Callable, Iterator
from itertools import islice

from models.records import Review
from producers.files.reading import Refusal, ReviewFile

Progress = Callable[[float], None]
OnRefusal = Callable[[Refusal], None]

_MOST_CHARACTERS = 8_000_000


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
