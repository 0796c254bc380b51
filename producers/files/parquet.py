"""Parquet, a batch of rows at a time."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import polars as pl

from producers.files import limits
from producers.files.columns import Header, find_columns
from producers.files.content import Content
from producers.files.limits import UnreadableFileError
from producers.files.table import Row, Table

_BATCH_ROWS = 50_000


def read_parquet(content: Content, given: Mapping[str, str]) -> Table:
    with _damage_reported():
        frame = pl.scan_parquet(content.file)
        schema = frame.collect_schema()
        length: int = frame.select(pl.len()).collect().item()
    if length > limits.MAX_PARQUET_ROWS:
        raise UnreadableFileError(f"has more than the limit of {limits.MAX_PARQUET_ROWS:,} rows; split it")
    header = Header(schema.names(), find_columns(schema.names(), given))
    columns = [_column(field, at, schema.dtypes()[at]) for field, at in header.positions.items()]
    reached = 0

    def rows() -> Iterator[Row]:
        nonlocal reached
        for start in range(0, length, _BATCH_ROWS):
            with _damage_reported():
                batch = frame.slice(start, _BATCH_ROWS).select(columns).collect().to_dicts()
            reached = start + len(batch)
            yield from enumerate(batch, start + 1)

    return Table(header, header.signature, "row", rows, lambda: reached / length if length else 1.0)


def _column(field: str, at: int, kind: pl.DataType) -> pl.Expr:
    column = pl.nth(at)
    if kind.is_float():
        column = column.fill_nan(None)  # pandas' missing value
    if kind == pl.Binary or (kind.is_numeric() and field in ("text", "title", "version")):
        column = column.cast(pl.String)
    return column.alias(field)


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError, OverflowError) as error:
        cause = str(error).partition("\n")[0]
        raise UnreadableFileError(f"is a Parquet file that is damaged or cut short ({cause})") from None
