"""Parquet, a batch of rows at a time."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from producers.files import limits
from producers.files.columns import Header, find_columns
from producers.files.content import Content
from producers.files.limits import UnreadableFileError
from producers.files.table import Row, Table

_BATCH_ROWS = 5_000
_BATCH_BYTES = 32 * limits.MIB


def read_parquet(content: Content, given: Mapping[str, str]) -> Table:
    with _damage_reported():
        file = _open(content)
        schema, length = file.schema_arrow, file.metadata.num_rows
        limits.check_columns(len(schema))
        if length > limits.MAX_PARQUET_ROWS:
            raise UnreadableFileError(f"has more than the limit of {limits.MAX_PARQUET_ROWS:,} rows; split it")
        flat_names = ["" if pa.types.is_nested(column.type) else column.name for column in schema]
        header = Header(schema.names, find_columns(flat_names, given))
        names = {field: header.name_of(field) for field in header.positions}
        batch_rows = _measure(content, file, [*names.values()])
    reached = 0

    def rows() -> Iterator[Row]:
        nonlocal reached
        number = 0
        with _damage_reported():
            for batch in _batches(_open(content, metadata=file.metadata), [*names.values()], batch_rows):
                for values in zip(*(_values(field, batch[name]) for field, name in names.items()), strict=True):
                    reached = number = number + 1
                    yield number, dict(zip(names, values, strict=True))

    return Table(header, header.signature, "row", rows, lambda: min(reached / length, 1.0) if length > 0 else 1.0)


def _open(content: Content, **options: Any) -> Any:
    return pq.ParquetFile(
        content.file, buffer_size=limits.MIB, pre_buffer=False, coerce_int96_timestamp_unit="us", **options
    )


def _batches(file: Any, names: list[str], batch_rows: list[int]) -> Iterator[Any]:
    for group, size in enumerate(batch_rows):
        yield from file.iter_batches(size, [group], names, use_threads=False)


def _measure(content: Content, file: Any, names: list[str]) -> list[int]:
    """How many rows of each row group fit a batch."""
    groups = range(file.metadata.num_row_groups)
    limits.check_packing(content.size, sum(max(file.metadata.row_group(group).total_byte_size, 0) for group in groups))
    leaves = [at for at, path in enumerate(file.reader.column_paths) if len(path) == 1 and path[0] in names]
    as_dictionaries = _open(content, metadata=file.metadata, read_dictionary=names)
    widths = [
        sum(_widest(as_dictionaries, group, chunk) for chunk in _chunks(file, group, names, leaves)) for group in groups
    ]
    batch_rows = [min(max(_BATCH_BYTES // max(width, 1), 1), _BATCH_ROWS) for width in widths]
    # The footer counts a repeated value once, so the size of the rows is known only by decoding them.
    unpacked = 0
    for batch in _batches(file, names, batch_rows):
        unpacked += batch.get_total_buffer_size()
        limits.check_size(unpacked, limits.MAX_FILE_BYTES)
    return batch_rows


def _chunks(file: Any, group: int, names: list[str], leaves: list[int]) -> list[Any]:
    # pyarrow aborts the process when asked for a damaged chunk's details, but raises when asked for its first row.
    if next(file.iter_batches(1, [group], names, use_threads=False), None) is None:
        return []
    return [file.metadata.row_group(group).column(at) for at in leaves]


def _widest(as_dictionaries: Any, group: int, chunk: Any) -> int:
    """The most bytes that one row can take by repeating what the file holds only once."""
    if chunk.physical_type == "FIXED_LEN_BYTE_ARRAY" or "DELTA_BYTE_ARRAY" in chunk.encodings:
        return int(chunk.total_uncompressed_size)
    if chunk.physical_type != "BYTE_ARRAY" or not any("DICTIONARY" in encoding for encoding in chunk.encodings):
        return 0
    for first in as_dictionaries.iter_batches(1, [group], [chunk.path_in_schema], use_threads=False):
        if not pa.types.is_dictionary(first[0].type):
            return int(chunk.total_uncompressed_size)
        return int(pc.max(pc.binary_length(first[0].dictionary)).as_py() or 0)
    return 0


def _values(field: str, column: Any) -> list[Any]:
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    kind, is_text = column.type, field in ("text", "title", "version")
    if pa.types.is_floating(kind):
        # By way of text, since a 32-bit 1.1 is 1.100000023 as a Python float. NaN is pandas' missing value.
        numbers = (float(value or "nan") for value in column.cast(pa.string()).to_pylist())
        return [None if math.isnan(number) else str(number) if is_text else number for number in numbers]
    if pa.types.is_timestamp(kind):
        column = column.cast(pa.timestamp("us", kind.tz), safe=False)
    elif pa.types.is_time64(kind):
        column = column.cast(pa.time64("us"), safe=False)
    elif kind in (pa.binary(), pa.large_binary(), pa.binary_view()) or (
        is_text and (pa.types.is_integer(kind) or pa.types.is_decimal(kind))
    ):
        column = column.cast(pa.large_string())
    return list(column.to_pylist())


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, OverflowError, LookupError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise UnreadableFileError(f"is a Parquet file that is damaged or cut short ({cause})") from None
