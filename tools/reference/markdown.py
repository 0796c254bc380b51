"""The little Markdown that the reference needs."""

from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["| " + " | ".join(one_line(cell).replace("|", "\\|") for cell in row) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def one_line(text: str) -> str:
    return " ".join(text.split())


def codes(values: Iterable[object]) -> str:
    return ", ".join(f"`{value}`" for value in values)
