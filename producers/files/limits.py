"""How much a file may hold. docs/limits.md states each of these."""

MIB = 1024 * 1024

MAX_FILE_BYTES = 8192 * MIB  # packed or unpacked
MAX_WORKBOOK_BYTES = 1024 * MIB  # unpacked; a workbook's strings are held in memory
MAX_WORKBOOK_TEXTS = 10_000_000
MAX_WORKBOOK_PIECE_BYTES = 64 * MIB  # what is parsed whole: a row, a text, the styles
MAX_WORKBOOK_PIECE_ELEMENTS = 1_000_000
MAX_JSON_HELD_LENGTH = 256 * MIB  # characters outside a document's long lists, which are held in memory
MAX_JSON_HELD_VALUES = 20_000_000
MAX_LINE_LENGTH = 4 * MIB  # characters, in a line, a CSV row of several lines, or a JSON item
MAX_COLUMNS = 16_384  # Excel's own limit
MAX_SHEET_ROWS = 1_048_576  # Excel's own limit
MAX_PARQUET_ROWS = 100_000_000
MAX_LABELLED_BYTES = 64 * MIB  # unpacked; a labelled file is held in memory
MAX_LABELLED_LINES = 200_000

# Reviews pack about 4 to 1, and repetitive test data about 50 to 1.
MAX_PACKING_RATIO = 200
PACKING_RATIO_APPLIES_FROM = 128 * MIB


class UnreadableFileError(Exception):
    """A fault of the whole file. `reading` puts the file's name before the message."""


def check_size(size: int, limit: int, advice: str = "split it") -> None:
    if size > limit:
        raise UnreadableFileError(f"holds more than the limit of {limit // MIB:,} MiB; {advice}")


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise UnreadableFileError(f"has more than the limit of {MAX_COLUMNS:,} columns")


def check_packing(packed: int, unpacked: int) -> None:
    if unpacked > max(PACKING_RATIO_APPLIES_FROM, packed * MAX_PACKING_RATIO):
        raise UnreadableFileError(
            f"unpacks to more than the limit of {MAX_PACKING_RATIO} times its size, which real reviews never do"
        )
