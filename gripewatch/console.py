"""Output for people. Data goes to stdout; messages and progress go to stderr."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import orjson

# A review could otherwise move the cursor, retitle the terminal or reverse the rest of a line.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    return _CONTROL.sub(" ", text)


def say(message: str) -> None:
    print(harmless(message), file=sys.stderr, flush=True)


def show(line: str = "") -> None:
    print(harmless(line), flush=True)


def show_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        show("  ".join(map(str.ljust, line, widths, strict=True)).rstrip())


def show_json(value: object) -> None:
    show_json_lines([value], orjson.OPT_INDENT_2)


def show_json_lines(values: Iterable[object], style: int = 0) -> None:
    """Always UTF-8, whatever the locale."""
    sys.stdout.flush()
    sys.stdout.buffer.write(b"".join(orjson.dumps(value, option=style | orjson.OPT_APPEND_NEWLINE) for value in values))
    sys.stdout.buffer.flush()


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[float], None]]:
    """Gives a function that takes the fraction done. Only a terminal gets the bar."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(description, total=1)
        yield lambda fraction: progress.update(task, completed=fraction)
