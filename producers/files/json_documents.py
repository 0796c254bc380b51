"""The records in a JSON document, or in several, as jq prints them. A long list is never held whole."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from producers.files import limits
from producers.files.columns import find_columns
from producers.files.content import Content
from producers.files.json_values import TOO_LONG, Window
from producers.files.limits import UnreadableFileError

_MAX_ENVELOPES = 3
_LIST_KEYS = ("reviews", "data", "list", "results", "items")


@dataclass(frozen=True)
class _LongList:
    start: int
    length: int
    of_objects: bool

    def __len__(self) -> int:
        return self.length

    def __repr__(self) -> str:
        return "[...]"


class Documents:
    """Reads the whole file once when made, so that invalid JSON is refused before any record is used."""

    def __init__(self, content: Content, given: Mapping[str, str]) -> None:
        self._content = content
        self._given = given
        self._long: dict[int, tuple[Any, int]] = {}  # by where it starts: a long document's outline, and its end
        self._held_characters = self._held_values = 0
        self.length = 0
        with content.opened() as text:
            window = Window(text)
            while window.peek():
                start = window.position
                if (value := window.value()) is TOO_LONG:
                    value = self._outline(window)
                    self._long[start] = value, window.position
                self.length += len(records_in(value, self._given))

    def __iter__(self) -> Iterator[Any]:
        with self._content.opened() as text:
            window = Window(text)
            while window.peek():
                value, end = self._long.get(window.position) or (window.value(), 0)
                records = records_in(value, self._given)
                if isinstance(records, _LongList):
                    window.skip_to(records.start)
                    yield from window.items()
                else:
                    yield from records
                window.skip_to(end)

    def _outline(self, window: Window, depth: int = 0) -> Any:
        """A value that is too long to decode at once, with only the place of each long list in it."""
        if window.peek() == "[":
            start, items = window.position, window.items()
            first = next(items, TOO_LONG)
            return _LongList(start, (first is not TOO_LONG) + sum(1 for _ in items), isinstance(first, dict))
        if window.peek() != "{" or depth > _MAX_ENVELOPES + 1:
            return window.short_value()
        members = {}
        for key in window.keys():  # noqa: SIM118
            start = window.position
            value = window.value()
            self._hold(len(key) + window.position - start, _count(value))
            members[key] = self._outline(window, depth + 1) if value is TOO_LONG else value
        return members

    def _hold(self, characters: int, values: int) -> None:
        self._held_characters += characters
        self._held_values += values
        if self._held_characters > limits.MAX_JSON_HELD_LENGTH or self._held_values > limits.MAX_JSON_HELD_VALUES:
            raise UnreadableFileError(
                f"has more than the limit of {limits.MAX_JSON_HELD_LENGTH:,} characters or"
                f" {limits.MAX_JSON_HELD_VALUES:,} values outside its list of reviews; save it as JSON Lines"
            )


@dataclass(frozen=True)
class _Columns:
    """pandas writes a table as one object for each column, keyed by row number."""

    columns: Mapping[str, Mapping[str, Any]]
    rows: Mapping[str, Any]

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return ({name: column.get(row) for name, column in self.columns.items()} for row in self.rows)


def records_in(value: Any, given: Mapping[str, str], depth: int = 0) -> list[Any] | _LongList | _Columns:
    """Looks inside wrappers such as {"data": [...]}."""
    if isinstance(value, list | _LongList):
        return value
    if not isinstance(value, dict) or depth > _MAX_ENVELOPES:
        return [value]
    limits.check_columns(len(value))
    text_at = find_columns(list(value), given).get("text")
    text = None if text_at is None else list(value.values())[text_at]
    if text and _is_column(text) and all(_is_column(column) and len(column) == len(text) for column in value.values()):
        return _Columns(value, text)
    if "text" in value:
        return [value]
    for key in _LIST_KEYS:
        if isinstance(value.get(key), list | _LongList | dict):
            return records_in(value[key], given, depth + 1)
    lists = [item for item in value.values() if _lists_objects(item)]
    return lists[0] if len(lists) == 1 and not isinstance(text, str) else [value]


def _is_column(value: Any) -> bool:
    return isinstance(value, dict) and all(key.isdigit() for key in value)


def _lists_objects(value: Any) -> bool:
    if isinstance(value, _LongList):
        return value.of_objects
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _count(value: Any) -> int:
    """It, and all the values inside it."""
    count, level = 0, [value]
    while level:
        count += len(level)
        level = [inner for outer in level if type(outer) in (list, dict) for inner in _inside(outer)]
    return count


def _inside(container: list[Any] | dict[str, Any]) -> Iterable[Any]:
    return container.values() if isinstance(container, dict) else container
