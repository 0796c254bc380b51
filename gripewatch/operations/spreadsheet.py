"""CSV that a spreadsheet opens as text."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

_FORMULA_STARTS = tuple("=+-@＝＋－＠")


def csv_lines(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """Encode them as UTF-8. The first starts with the mark by which Excel knows that."""
    line = io.StringIO()
    # Quoted throughout, or a spreadsheet that splits at semicolons would start a cell inside a review.
    writer = csv.writer(line, quoting=csv.QUOTE_NONNUMERIC)
    line.write("\ufeff")
    for row in chain([header], rows):
        writer.writerow(map(_inert, row))
        yield line.getvalue()
        line.seek(0)
        line.truncate()


def _inert(value: object) -> object:
    if not isinstance(value, str):
        return value
    return "'" + value if value.startswith(("\t", "\r")) or value.lstrip().startswith(_FORMULA_STARTS) else value
