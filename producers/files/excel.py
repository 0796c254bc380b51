"""Excel workbooks. openpyxl streams a sheet, and shows a cell's number format and its errors."""

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.escape import unescape

from producers.files import limits
from producers.files.columns import Header, plain
from producers.files.content import Content
from producers.files.dates import refuse_half_converted
from producers.files.limits import UnreadableFileError
from producers.files.table import HEADER_SEARCH_ROWS, HeaderCandidate, Row, Table, likeliest_header
from producers.files.workbook_parts import MeasuredArchive

_LONGEST_NAME = 1000
_DEFINING = ("text", "created_at")
_OTHER_TABLE = "heads a table with other columns, which is not read; save that sheet as a file of its own"
_EXACT_BELOW = 10**15  # Excel keeps 15 digits
_FIXED_DECIMALS = re.compile(r"0\.(0{1,9})")


def read_excel(content: Content, given: Mapping[str, str]) -> Table:
    """Reads the sheet with the likeliest header, and those like it."""
    with _damage_reported():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which are not read
        sheets = _sheets(content)
        lengths = [sheet.max_row or limits.MAX_SHEET_ROWS for sheet in sheets]
        candidates = [likeliest_header(_top_rows(sheet), given) for sheet in sheets]
        best, _ = max(zip(candidates, sheets, strict=True), key=lambda pair: _rank(*pair))
    header = best.header
    # A workbook with a sheet for each month or country is one table.
    chosen = [at for at, found in enumerate(candidates) if _is_same_table(found.header, header)]
    chosen.sort(key=lambda at: candidates[at].header.signature != header.signature)
    may_hold_copies = candidates[chosen[-1]].header.signature != header.signature
    reached = 0

    def rows_of(wanted: Sequence[int]) -> Iterator[Row]:
        nonlocal reached
        unpacked = 0
        first_in: dict[int, str] = {}
        for count, at in enumerate(wanted):
            before = sum(lengths[earlier] for earlier in wanted[:count])
            found, signature = candidates[at], candidates[at].header.signature
            for number, cells in _rows(sheets[at], len(found.header.names)):
                reached = before + number
                # The archive holds a repeated text only once.
                unpacked += sum(len(cell.value) for cell in cells if type(cell.value) is str)
                limits.check_size(unpacked, limits.MAX_FILE_BYTES)
                if number > found.number and any(str(cell.value).strip() for cell in cells if cell.value is not None):
                    fields = _fields(cells, found.header.positions)
                    if may_hold_copies and not isinstance(fields, str):
                        # A working copy of a sheet has a column more or less, and the same reviews.
                        key = hash(tuple(fields[name] for name in _DEFINING))
                        if first_in.setdefault(key, signature) != signature:
                            continue
                    yield number if len(chosen) == 1 else f"{number} of sheet {sheets[at].title!r}", fields

    def rows() -> Iterator[Row]:
        yield from rows_of(chosen)
        for at, found in enumerate(candidates):
            if at not in chosen and found.header.positions.keys() >= {*_DEFINING}:
                yield f"{found.number} of sheet {sheets[at].title!r}", _OTHER_TABLE

    for at in chosen if "created_at" in header.positions else ():
        written = (fields["created_at"] for _, fields in rows_of([at]) if not isinstance(fields, str))
        refuse_half_converted(written, header.name_of("created_at"))
    length = sum(lengths[at] for at in chosen)
    return Table(header, header.signature, "row", rows, lambda: min(reached / length, 1.0))


def _rank(found: HeaderCandidate, sheet: Any) -> tuple[bool, int, bool]:
    return "text" in found.header.positions, found.likelihood, sheet.sheet_state == "visible"


def _is_same_table(one: Header, other: Header) -> bool:
    """A column that someone added to one sheet makes no difference, unless it shows another store or zone."""
    if one.signature == other.signature:
        return True
    return (one.source, one.times_are_utc) == (other.source, other.times_are_utc) and all(
        field in one.positions and field in other.positions and plain(one.name_of(field)) == plain(other.name_of(field))
        for field in _DEFINING
    )


def _sheets(content: Content) -> list[Any]:
    reader = ExcelReader(content.file, read_only=True, data_only=True, keep_links=False)
    reader.archive = MeasuredArchive(content)
    reader.read()
    return list(reader.wb.worksheets)


def _top_rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    for number, cells in islice(_rows(sheet), HEADER_SEARCH_ROWS):
        yield number, ["" if cell.value is None else str(cell.value)[:_LONGEST_NAME] for cell in cells]


def _rows(sheet: Any, width: int | None = None) -> Iterator[tuple[int, Sequence[Any]]]:
    """Without a width, a row is padded out to its last cell, which formatting alone can put in the last column."""
    sheet.reset_dimensions()  # some writers declare too few rows
    with _damage_reported():
        for number, cells in enumerate(sheet.iter_rows(max_col=width), 1):
            if number > limits.MAX_SHEET_ROWS:
                raise UnreadableFileError(f"has more than the limit of {limits.MAX_SHEET_ROWS:,} rows in a sheet")
            yield number, cells


def _fields(cells: Sequence[Any], positions: Mapping[str, int]) -> dict[str, Any] | str:
    fields: dict[str, Any] = dict.fromkeys(positions)
    for field, at in positions.items():
        if at >= len(cells) or (value := cells[at].value) is None:
            continue
        if cells[at].data_type == "e" and field in ("text", "title"):
            return f"{field}: holds the spreadsheet error {value}"
        if field in ("id", "version", "language", "country") and _is_spoilt(cells[at]):
            continue
        if field == "version" and isinstance(value, int | float):
            # Excel stores the version 1.10 as 1.1, and only its format remembers the rest.
            decimals = _FIXED_DECIMALS.fullmatch(cells[at].number_format)
            value = f"{value:.{len(decimals[1])}f}" if decimals else value
        if field in ("text", "title", "id", "version"):
            value = unescape(value) if isinstance(value, str) and len(value) <= limits.MAX_LINE_LENGTH else str(value)
        fields[field] = value
    return fields


def _is_spoilt(cell: Any) -> bool:
    """Excel has lost what was typed: to an error, to a date as with the version 5.2.1, or to rounding."""
    return bool(cell.data_type in ("e", "d") or (cell.data_type == "n" and abs(cell.value) >= _EXACT_BELOW))


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except UnreadableFileError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
        raise UnreadableFileError(f"is an Excel workbook that is damaged or cut short ({error})") from None
