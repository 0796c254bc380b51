"""Excel workbooks. openpyxl streams a sheet, and shows a cell's number format and its errors."""

import re
import warnings
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from producers.files import limits
from producers.files.content import Content
from producers.files.limits import UnreadableFileError
from producers.files.table import HEADER_SEARCH_ROWS, Row, Table, likeliest_header

_FIXED_DECIMALS = re.compile(r"0\.(0{1,9})")


def read_excel(content: Content, given: Mapping[str, str]) -> Table:
    """Reads the sheet with the likeliest header."""
    with _damage_reported():
        _check_archive(content)
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which are not read
        sheets = openpyxl.load_workbook(content.file, read_only=True, data_only=True, keep_links=False).worksheets
        lengths = [sheet.max_row or limits.MAX_SHEET_ROWS for sheet in sheets]
        candidates = [likeliest_header(_top_rows(sheet), given) for sheet in sheets]
        best = max(candidates, key=lambda found: ("text" in found.header.positions, found.likelihood))
    header = best.header
    # A workbook with a sheet for each month or country is one table.
    chosen = [at for at, found in enumerate(candidates) if found.header.signature == header.signature]
    reached = 0

    def rows() -> Iterator[Row]:
        nonlocal reached
        for count, at in enumerate(chosen):
            before = sum(lengths[earlier] for earlier in chosen[:count])
            found = candidates[at]
            for number, cells in _rows(sheets[at]):
                reached = before + number
                if number > found.number and any(str(cell.value).strip() for cell in cells if cell.value is not None):
                    place = number if len(chosen) == 1 else f"{number} of sheet {sheets[at].title!r}"
                    yield place, _fields(cells, found.header.positions)

    length = sum(lengths[at] for at in chosen)
    return Table(header, header.signature, "row", rows, lambda: min(reached / length, 1.0))


def _check_archive(content: Content) -> None:
    # zipfile yields no more bytes than a member declares, so the declared sizes can be trusted.
    members = zipfile.ZipFile(content.file).infolist()
    if "[Content_Types].xml" not in (member.filename for member in members):
        raise UnreadableFileError("is a zip archive but no Excel workbook; unpack it, or save it as .xlsx or CSV")
    unpacked = sum(member.file_size for member in members)
    limits.check_packing(content.size, unpacked)
    limits.check_size(unpacked, limits.MAX_WORKBOOK_BYTES, "save it as CSV")


def _top_rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    for number, cells in islice(_rows(sheet), HEADER_SEARCH_ROWS):
        yield number, ["" if cell.value is None else str(cell.value) for cell in cells]


def _rows(sheet: Any) -> Iterator[tuple[int, Sequence[Any]]]:
    sheet.reset_dimensions()  # some writers declare too few rows
    with _damage_reported():
        for number, cells in enumerate(sheet.iter_rows(), 1):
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
        if field == "version" and isinstance(value, int | float):
            # Excel stores the version 1.10 as 1.1, and only its format remembers the rest.
            decimals = _FIXED_DECIMALS.fullmatch(cells[at].number_format)
            value = f"{value:.{len(decimals[1])}f}" if decimals else value
        if field in ("text", "title", "id", "version"):
            value = unescape(value) if isinstance(value, str) else str(value)
        fields[field] = value
    return fields


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except UnreadableFileError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
        raise UnreadableFileError(f"is an Excel workbook that is damaged or cut short ({error})") from None
