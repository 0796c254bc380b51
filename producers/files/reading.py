"""Open a file of reviews in any format that people bring. docs/files.md is the manual."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from pathlib import Path

from models.errors import BadInputError, FieldError
from models.records import Review, SourceName
from producers.files.cells import DATE_FIELDS, clean_cells, time_in
from producers.files.columns import RECORDS_LAYOUT, Header, check_mapping
from producers.files.content import STANDARD_INPUT, Content, open_content
from producers.files.dates import Dated, DateReader
from producers.files.delimited import read_delimited
from producers.files.json_records import read_json
from producers.files.limits import UnreadableFileError
from producers.files.table import Table
from producers.records import review_from


@dataclass(frozen=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)  # a record's field -> the file's column
    zone: tzinfo | None = None  # of times with no offset
    day_first: bool | None = None
    timed: bool = True  # every review needs a time
    encoding: str | None = None  # of text that is not Unicode


@dataclass(frozen=True)
class Refusal:
    place: str  # "line 12", "row 12" or "item 12"
    cause: str


class ReviewFile:
    source: SourceName | None  # the store that the layout shows
    layout: str  # the same for two exports by one tool

    def __init__(self, path: Path, table: Table, options: ReadOptions) -> None:
        if table.header:
            table.header.check(options.columns, timed=options.timed)
        self._header = table.header or Header((), {})
        self.source = self._header.source
        self.layout = table.layout
        self._path = path
        self._table = table
        self._timed = options.timed
        self._zone = options.zone or (UTC if self._header.times_are_utc else None)
        self._dates = DateReader(self._dated_values, self._header.name_of, options.day_first)
        if self._header.positions.keys() & DATE_FIELDS:
            self._dates.settle_order()
        self._started = self._finished = False

    def __iter__(self) -> Iterator[Review | Refusal]:
        unit, dates, timed, zone = self._table.unit, self._dates, self._timed, self._zone
        self._started, self._finished = True, False
        with _named(self._path):
            for number, fields in self._table.rows():
                if isinstance(fields, str):
                    yield Refusal(f"{unit} {number}", str(fields))
                    continue
                try:
                    clean_cells(fields, dates)
                    review = review_from(fields, timed=timed, zone=zone)
                except FieldError as error:
                    yield Refusal(f"{unit} {number}", f"{self._header.name_of(error.field).strip()}: {error.cause}")
                    continue
                if review.text or review.rating or review.created_at or review.id or self.layout == RECORDS_LAYOUT:
                    yield review
                else:
                    yield Refusal(f"{unit} {number}", "is no review: it has no text, stars, time or id")
        self._finished = True

    def fraction_read(self) -> float:
        if self._finished or not self._started:
            return float(self._finished)
        return self._table.fraction_read()

    def _dated_values(self) -> Iterator[Dated]:
        for number, fields in self._table.rows():
            for name in DATE_FIELDS:
                if not isinstance(fields, str) and name in fields:
                    yield f"{self._table.unit} {number}", name, time_in(fields, name)


@contextmanager
def open_reviews(path: Path, options: ReadOptions) -> Iterator[ReviewFile]:
    """`Path("-")` is standard input. A fault of the whole file raises `BadInputError`."""
    with ExitStack() as stack:
        with _named(path):
            check_mapping(options.columns)
            content = stack.enter_context(open_content(path, options.encoding))
            reviews = ReviewFile(path, _table_in(content, options.columns), options)
        yield reviews


def _table_in(content: Content, columns: Mapping[str, str]) -> Table:
    # Imported late, as these two libraries take longer to load than most files take to read.
    if content.head.startswith(b"PK\x03\x04"):
        from producers.files.excel import read_excel

        return read_excel(content, columns)
    if content.head.startswith(b"PAR1"):
        from producers.files.parquet import read_parquet

        return read_parquet(content, columns)
    if content.head.startswith(b"\xd0\xcf\x11\xe0"):
        raise UnreadableFileError("is an old (.xls) or password-protected workbook; save it as plain .xlsx or CSV")
    return read_json(content, columns) or read_delimited(content, columns)


@contextmanager
def _named(path: Path) -> Iterator[None]:
    try:
        yield
    except UnreadableFileError as error:
        raise BadInputError(f"{'standard input' if path == STANDARD_INPUT else path}: {error}") from None
