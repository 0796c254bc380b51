"""JSON Lines, and JSON documents that hold a list of reviews."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

import orjson

from producers.files import limits
from producers.files.columns import RECORDS_LAYOUT, Header, find_columns
from producers.files.content import WRONG_ENCODING, Content, is_garbled
from producers.files.json_documents import Documents, records_in
from producers.files.json_values import DECODER, explained
from producers.files.table import Row, Table

_SAMPLE_LENGTH = 1 << 20
_SAMPLE_RECORDS = 1000
_LAYOUTS_REMEMBERED = 64  # each may be a whole line of keys
_OPENING = re.compile(r"\{|\[(?![^\W\d])")  # "[Report]" is a title

_Parsed = Iterator[tuple[int, Any]]


class _Fault(str):
    """Stands for a line that is not JSON."""


def read_json(content: Content, given: Mapping[str, str]) -> Table | None:
    """None if the content is not JSON."""
    lines = [line.rstrip() for line in content.text(_SAMPLE_LENGTH).split("\n")]
    lines = [line for line in lines if line and not line.startswith(("//", "```"))][:50]
    if _is_json_lines(lines, given):
        return _table(lambda: _parse_lines(content), "line", content.fraction_read, given)
    if not lines or not _OPENING.match(lines[0].lstrip()):
        return None
    records = Documents(content, given)
    reached = 0

    def items() -> _Parsed:
        nonlocal reached
        for number, record in enumerate(records, 1):
            reached = number
            yield number, record

    return _table(items, "item", lambda: reached / records.length if records.length else 1.0, given)


def _is_json_lines(lines: list[str], given: Mapping[str, str]) -> bool:
    objects = [line for line in lines if re.fullmatch(r"\{.+\},?", line.lstrip())]
    if not objects or re.fullmatch(r"\{|\{.*\[|\[|\[.*[^]]", lines[0].lstrip()):
        return False
    if len(lines) == 1:
        value = _parse_leniently(lines[0])
        return isinstance(value, dict) and records_in(value, given) == [value]
    goes_on = lines[0].startswith("{") and lines[0].endswith(",") and lines[1].endswith((",", "]}"))
    if goes_on and isinstance(_parse_leniently(lines[0]), _Fault):
        return False  # a wrapper, with its first record on the same line
    return lines[0].startswith("{") or 2 * len(objects) >= len(lines)


def _table(
    parse: Callable[[], _Parsed], unit: str, fraction_read: Callable[[], float], given: Mapping[str, str]
) -> Table:
    records = (value for _, value in parse() if isinstance(value, dict))
    seen: dict[str, None] = {}
    for record in islice(records, _SAMPLE_RECORDS):
        seen |= dict.fromkeys(record)
        limits.check_columns(len(seen))
    names = list(seen)
    header = Header(names, find_columns(names, given))
    # The text and the time have one key throughout, so that a record without it is refused, not read from another.
    fixed = {field: header.name_of(field) for field in ("text", "created_at") if field in header.positions}

    @lru_cache(maxsize=_LAYOUTS_REMEMBERED)
    def keys_by_field(keys: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
        return tuple((field, keys[at]) for field, at in find_columns(keys, {**given, **fixed}).items())

    def rows() -> Iterator[Row]:
        for number, value in parse():
            if not isinstance(value, dict):
                yield number, value if isinstance(value, _Fault) else "must be a JSON object"
            elif len(value) > limits.MAX_COLUMNS:
                yield number, f"has more than the limit of {limits.MAX_COLUMNS:,} columns"
            else:
                yield number, {field: value[key] for field, key in keys_by_field(tuple(value))}

    plain_records = header.source is None and all(field == name for field, name in fixed.items())
    layout = RECORDS_LAYOUT if plain_records else header.signature
    return Table(header if names else None, layout, unit, rows, fraction_read)


def _parse_lines(content: Content) -> _Parsed:
    for number, line in enumerate(content.lines(), 1):
        try:
            value = orjson.loads(line)
        except orjson.JSONDecodeError:
            if not line.isspace():
                yield number, _parse_leniently(line)
        else:
            has_fractions = type(value) is dict and float in map(type, value.values())
            yield number, _parse_leniently(line) if has_fractions else value


def _parse_leniently(line: str) -> Any:
    if is_garbled(line):
        return _Fault(WRONG_ENCODING)
    try:
        # Files joined end to end keep their byte-order marks, and lines cut from an array their commas.
        return DECODER.decode(line.removeprefix("\ufeff").rstrip().removesuffix(","))
    except (ValueError, RecursionError) as error:
        return _Fault(explained(error))
