"""CSV and its kin. A row that will not parse costs only its first line."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from itertools import islice

from producers.files import limits
from producers.files.content import WRONG_ENCODING, Content, is_garbled
from producers.files.limits import UnreadableFileError
from producers.files.table import HEADER_SEARCH_ROWS, HeaderCandidate, Row, Table, likeliest_header

_SEPARATORS = ",;\t|"
_HEADER_SEARCH_LINES = 500
_MAX_LINES_READ_AGAIN = 2_000_000  # beyond one more reading of the file; quotes could make it quadratic
_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T]\d[\d:.+\-Z ]*)?")
_BAD_QUOTE = 'has a quote that is never closed, or one inside a quoted field that is not doubled ("")'


def read_delimited(content: Content, given: Mapping[str, str]) -> Table:
    # The csv module has one limit for the whole process, and its default refuses a long review.
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_LENGTH))
    top = list(_top_lines(content))
    candidates = {separator: _header(top, separator, given) for separator in _SEPARATORS}
    separator = max(candidates, key=lambda key: (candidates[key].likelihood, len(candidates[key].header.names)))
    _, header_line, header = candidates[separator]
    if "text" not in header.positions and any("\x00" in line for line in top):
        raise UnreadableFileError("is not CSV, Excel (.xlsx), Parquet, JSON or JSON Lines, gzipped or not")
    if "text" not in header.positions and any(map(is_garbled, header.names)):
        raise UnreadableFileError(WRONG_ENCODING)
    names = list(header.names)
    width = _width(top[header_line:], separator, names)
    positions = tuple(header.positions.items())

    def rows() -> Iterator[Row]:
        lines = islice(content.lines(), header_line, None)
        for number, cells in _split(lines, separator, header_line + 1, width):
            if isinstance(cells, str):
                yield number, cells
            elif cells != names:  # files joined end to end repeat their header
                yield number, {field: cells[at] for field, at in positions}

    return Table(header, header.signature, "line", rows, content.fraction_read)


def _top_lines(content: Content) -> Iterator[str]:
    length = 0
    for line in islice(content.lines(), _HEADER_SEARCH_LINES):
        yield line
        if (length := length + len(line)) > limits.MAX_LINE_LENGTH:
            return


def _header(top: list[str], separator: str, given: Mapping[str, str]) -> HeaderCandidate:
    """A row's number here is that of its last line."""
    reader = csv.reader(top, delimiter=separator, skipinitialspace=True)
    rows = []
    try:
        for cells in islice(reader, HEADER_SEARCH_ROWS):
            rows.append((reader.line_num, cells[: limits.MAX_COLUMNS + 1]))
    except csv.Error:
        pass  # the rows pass reports it, with its line
    return likeliest_header(rows, given)


def _width(lines: list[str], separator: str, names: list[str]) -> int:
    """The header's, unless only the header or only the rows end in a separator."""

    def filled_width(cells: list[str]) -> int:
        return max((at for at, cell in enumerate(cells, 1) if cell.strip()), default=0)

    named = filled_width(names)
    widths = Counter(
        len(cells) if len(cells) >= named >= filled_width(cells) else len(names)
        for _, cells in _split(iter(lines), separator, 1, None)
        if isinstance(cells, list)
    )
    return max([len(names), *widths], key=lambda width: widths[width])


def _split(
    lines: Iterator[str], separator: str, number: int, width: int | None
) -> Iterator[tuple[int, list[str] | str]]:
    """Each row that is not blank, with its first line's number: its cells, or what is wrong with it."""
    taken: list[str] = []
    put_back: deque[str] = deque()
    read_again = 0

    def feed() -> Iterator[str]:
        length = 0
        while line := put_back.popleft() if put_back else next(lines, ""):
            length = length + len(line) if taken else len(line)
            taken.append(line)
            if length > limits.MAX_LINE_LENGTH:
                raise csv.Error
            yield line

    while True:
        cells = None
        try:
            for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True):
                if (joined := "".join(cells)) and not joined.isspace():
                    if (width and len(cells) != width) or (len(taken) > 2 and _holds_rows(taken, separator, cells)):
                        break
                    yield number, cells if joined.isascii() or not is_garbled(joined) else WRONG_ENCODING
                number += len(taken)
                taken.clear()
            else:
                return
        except csv.Error:
            cells = None
        if cells is not None and len(taken) == 1:
            yield number, _wrong_width(len(cells), width or 0, separator)
        else:
            yield number, _as_typed(taken[0], separator, width) or _BAD_QUOTE
        read_again += len(taken) - 1
        if read_again > _MAX_LINES_READ_AGAIN + number:
            raise UnreadableFileError(f"has too many quotes that are never closed, such as on line {number}")
        put_back.extendleft(reversed(taken[1:]))
        taken.clear()
        number += 1


def _holds_rows(lines: list[str], separator: str, cells: list[str]) -> bool:
    """Whether a stray quote was closed by another, lines later, with whole dated rows between them."""
    inner = (line.rstrip("\n").split(separator) for line in lines[1:-1])
    return len(cells) > 1 and any(len(row) == len(cells) and any(map(_DATE.fullmatch, row)) for row in inner)


def _as_typed(line: str, separator: str, width: int | None) -> list[str] | None:
    """The cells of a line whose quotes are only punctuation, as in: "Free" they said"""
    cells = line.rstrip("\n").split(separator)
    paired = all(cell.count('"') % 2 == 0 for cell in cells)
    return cells if len(cells) == width and paired and not is_garbled(line) else None


def _wrong_width(found: int, width: int, separator: str) -> str:
    needs_quotes = repr(separator) if found > width else "a line break"
    return f"has {found} field{'s' * (found != 1)} where {width} are expected; text with {needs_quotes} needs quotes"
