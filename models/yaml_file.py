"""Reads a YAML file into a schema. A fault names the file, the line, the place and the cause."""

import difflib
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from models.errors import BadInputError

MAX_BYTES = 2_000_000
MAX_VALUES = 500_000  # with aliases expanded
_MAX_FAULTS_SHOWN = 10
_HINTS = {
    "mapping values": "put quotes around text that holds ': ', and a plain space after each key's colon",
    "'\\t'": "indent with spaces, not tabs",
}

Schema = TypeVar("Schema", bound=BaseModel)


def load_yaml(path: Path, schema: type[Schema]) -> Schema:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInputError(f"{path}: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise BadInputError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
    try:
        root = yaml.compose(content, yaml.SafeLoader)
        if root is None:
            raise BadInputError(f"{path}: the file is empty")
        return schema.model_validate(_Builder(path).build(root), context={"folder": path.parent})
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = next((f" ({hint})" for sign, hint in _HINTS.items() if sign in str(error.problem)), "")
        raise BadInputError(f"{path}, line {line}: not valid YAML: {error.problem}{hint}") from None
    except yaml.reader.ReaderError as error:
        raise BadInputError(f"{path}, position {error.position}: {error.reason}; save it as UTF-8 text") from None
    except RecursionError:
        raise BadInputError(f"{path}: nested too deeply") from None
    except ValidationError as error:
        assert root is not None
        faults = error.errors()
        lines = [_describe(path, root, fault, faults) for fault in faults[:_MAX_FAULTS_SHOWN]]
        raise BadInputError("\n".join(lines)) from None


class _Builder:
    """Keeps scalars as typed, so that `name: no` and `app: 0123` stay text, and the schema says what is a number."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.values = 0

    def build(self, node: yaml.Node) -> Any:
        self.values += 1
        if self.values > MAX_VALUES:
            raise BadInputError(f"{self.path}: its aliases expand to more than {MAX_VALUES:,} values")
        if isinstance(node, yaml.SequenceNode):
            return [self.build(child) for child in node.value]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node)
        if any(char == "\x00" or "\ud800" <= char <= "\udfff" for char in node.value):
            raise self._fault(node, "holds an escape that is no character")
        return None if node.tag.endswith(":null") else unicodedata.normalize("NFC", node.value)

    def _mapping(self, node: yaml.MappingNode) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, child in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._fault(key, "a key must be plain text")
            if key.value in own:
                raise self._fault(key, f"{key.value!r} is given twice")
            value = self.build(child)
            if key.value != "<<":
                own[key.value] = value
                continue
            for other in value if isinstance(value, list) else [value]:
                if not isinstance(other, dict):
                    raise self._fault(key, "'<<' merges only mappings")
                merged = other | merged
        # A key with nothing after it means the default.
        return {key: value for key, value in (merged | own).items() if value is not None}

    def _fault(self, node: yaml.Node, cause: str) -> BadInputError:
        return BadInputError(f"{self.path}, line {node.start_mark.line + 1}: {cause}")


def _describe(path: Path, root: yaml.Node, fault: ErrorDetails, faults: Sequence[ErrorDetails]) -> str:
    steps = (*fault["loc"], *getattr(fault.get("ctx", {}).get("error"), "place", ()))
    node, line, place = root, root.start_mark.line, ""
    for index, step in enumerate(steps):
        if isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
            node = node.value[step]
            line, place = node.start_mark.line, f"{place}[{step}]"
        elif isinstance(node, yaml.MappingNode) and (pair := [p for p in node.value if p[0].value == step]):
            key, node = pair[0]
            line, place = key.start_mark.line, f"{place}.{step}"
        elif fault["type"] == "missing" and index == len(steps) - 1:
            place += f".{step}"
    return f"{path}, line {line + 1}: {place.lstrip('.') or 'the top level'}: {_cause(fault, faults)}"


def _cause(fault: ErrorDetails, faults: Sequence[ErrorDetails]) -> str:
    context = fault.get("ctx", {})
    match fault["type"]:
        case "missing":
            return "is missing"
        case "extra_forbidden":
            missing = [
                str(f["loc"][-1]) for f in faults if f["type"] == "missing" and f["loc"][:-1] == fault["loc"][:-1]
            ]
            close = difflib.get_close_matches(str(fault["loc"][-1]), missing, n=1)
            return "is not a known key" + (f"; did you mean {close[0]!r}?" if close else "")
        case "model_type" | "model_attributes_type" | "dict_type":
            return "must be a mapping of keys to values"
        case "union_tag_not_found":
            return "has no type"
        case "union_tag_invalid":
            return f"the type {context['tag']!r} is unknown; the types are {context['expected_tags']}"
        case "string_too_short" | "too_short":
            return "must not be empty"
        case "value_error":
            return str(context["error"])
    return fault["msg"].replace("Input should", "must").replace("String should", "must")
