"""JSON Lines, and JSON documents that hold a list of reviews."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

import orjson

from producers.files import limits
from producers.files.columns import RECORDS_LAYOUT, Header, find_columns
from producers.files.content import WRONG_ENCODING, Content, is_garbled
from producers.files.limits import UnreadableFileError
from producers.files.table import Row, Table

_SAMPLE_LENGTH = 1 << 20
_SAMPLE_RECORDS = 1000
_MAX_ENVELOPES = 3
_LIST_KEYS = ("reviews", "data", "list", "results", "items")
_TOO_DEEP = "is nested deeper than the limit of about 1,000 levels"
_OPENING = re.compile(r"\{|\[(?![^\W\d])")  # "[Report]" is a title
_NOT_SPACE = re.compile(r"\S")

# Slower than orjson, but it keeps the version 1.10 whole, and takes the NaN and half emoji that scripts write.
_DECODER = json.JSONDecoder(parse_float=str, parse_constant=lambda word: None if word == "NaN" else word)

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
    records = [record for value in _parse_documents(content) for record in _records_in(value, given)]
    reached = 0

    def items() -> _Parsed:
        nonlocal reached
        for number, record in enumerate(records, 1):
            reached = number
            yield number, record

    return _table(items, "item", lambda: reached / len(records) if records else 1.0, given)


def _is_json_lines(lines: list[str], given: Mapping[str, str]) -> bool:
    objects = [line for line in lines if re.fullmatch(r"\{.+\},?", line.lstrip())]
    if not objects or re.fullmatch(r"\{|\{.*\[|\[|\[.*[^]]", lines[0].lstrip()):
        return False
    if len(lines) == 1:
        value = _parse_leniently(lines[0])
        return isinstance(value, dict) and _records_in(value, given) == [value]
    return lines[0].startswith("{") or 2 * len(objects) >= len(lines)


def _table(
    parse: Callable[[], _Parsed], unit: str, fraction_read: Callable[[], float], given: Mapping[str, str]
) -> Table:
    records = (value for _, value in parse() if isinstance(value, dict))
    names = list({key: None for record in islice(records, _SAMPLE_RECORDS) for key in record})
    header = Header(names, find_columns(names, given))
    # The text and the time have one key throughout, so that a record without it is refused, not read from another.
    fixed = {field: header.name_of(field) for field in ("text", "created_at") if field in header.positions}

    @lru_cache(maxsize=1024)
    def keys_by_field(keys: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
        return tuple((field, keys[at]) for field, at in find_columns(keys, {**given, **fixed}).items())

    def rows() -> Iterator[Row]:
        for number, value in parse():
            if isinstance(value, dict):
                yield number, {field: value[key] for field, key in keys_by_field(tuple(value))}
            else:
                yield number, value if isinstance(value, _Fault) else "must be a JSON object"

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
        return _DECODER.decode(line.removeprefix("\ufeff").rstrip().removesuffix(","))
    except (ValueError, RecursionError) as error:
        return _Fault(_explained(error))


def _parse_documents(content: Content) -> Iterator[Any]:
    """Usually one, but jq prints one after another."""
    limits.check_size(content.size, limits.MAX_JSON_DOCUMENT_BYTES, "JSON Lines may be larger than one JSON document")
    text, end = content.text(), 0
    if is_garbled(text):
        raise UnreadableFileError(WRONG_ENCODING)
    while start := _NOT_SPACE.search(text, end):
        try:
            value, end = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            place = f"line {error.lineno} " if isinstance(error, json.JSONDecodeError) else ""
            raise UnreadableFileError(place + _explained(error)) from None
        yield value


def _explained(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"is not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}"
    return _TOO_DEEP if isinstance(error, RecursionError) else "has a number with thousands of digits"


def _records_in(value: Any, given: Mapping[str, str], depth: int = 0) -> list[Any]:
    """Looks inside wrappers such as {"data": [...]}."""
    if isinstance(value, list):
        return value
    if not isinstance(value, dict) or depth > _MAX_ENVELOPES:
        return [value]
    text_at = find_columns(list(value), given).get("text")
    text = None if text_at is None else list(value.values())[text_at]
    if text and _is_column(text) and all(map(_is_column, value.values())):
        return [{name: column.get(row) for name, column in value.items()} for row in text]
    if "text" in value:
        return [value]
    for key in _LIST_KEYS:
        if isinstance(value.get(key), list | dict):
            return _records_in(value[key], given, depth + 1)
    lists = [item for item in value.values() if isinstance(item, list) and item and isinstance(item[0], dict)]
    return lists[0] if len(lists) == 1 and not isinstance(text, str) else [value]


def _is_column(value: Any) -> bool:
    """pandas writes a table as one object for each column, keyed by row number."""
    return isinstance(value, dict) and all(key.isdigit() for key in value)
