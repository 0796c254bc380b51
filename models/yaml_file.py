"""Reads a YAML file into a schema. A fault names the file, the line, the place and the cause."""

import difflib
from collections.abc import Sequence
from pathlib import Path

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from models.errors import BadInputError
from models.yaml_values import TOO_DEEP, check_size, plain_values

MAX_BYTES = 2_000_000
_MAX_FAULTS_SHOWN = 10
_HINTS = {
    "mapping values": "put quotes around text that holds ': ', and a plain space after each key's colon",
    "'\\t'": "indent with spaces, not tabs",
}


def load_yaml[Schema: BaseModel](path: Path, schema: type[Schema]) -> Schema:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInputError(f"{path}: {error.strerror}") from None
    if len(content) > MAX_BYTES:
        raise BadInputError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
    check_size(path, content)
    try:
        root = _compose(path, content)
        if root is None:
            raise BadInputError(f"{path}: the file is empty")
        return schema.model_validate(plain_values(path, root), context={"folder": path.parent})
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = next((f" ({hint})" for sign, hint in _HINTS.items() if sign in str(error.problem)), "")
        raise BadInputError(f"{path}, line {line}: not valid YAML: {error.problem}{hint}") from None
    except yaml.reader.ReaderError as error:
        raise BadInputError(f"{path}, position {error.position}: {error.reason}; save it as UTF-8 text") from None
    except RecursionError:
        raise BadInputError(f"{path}: {TOO_DEEP}") from None
    except ValidationError as error:
        assert root is not None
        faults = error.errors()
        lines = [_describe(path, root, fault, faults) for fault in faults[:_MAX_FAULTS_SHOWN]]
        raise BadInputError("\n".join(lines)) from None


def _compose(path: Path, content: bytes) -> yaml.Node | None:
    try:
        root: yaml.Node | None = yaml.compose(content, yaml.SafeLoader)
    except ValueError, OverflowError:  # from an escape such as \UFFFFFFFF, or a version of thousands of digits
        raise BadInputError(f"{path}: not valid YAML: an escape or a directive holds too large a number") from None
    return root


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
        case "string_too_long":
            return f"is longer than the limit of {context['max_length']:,} characters"
        case "too_long":
            return f"has more than the limit of {context['max_length']:,} items"
        case "value_error":
            return str(context["error"])
    return fault["msg"].replace("Input should", "must").replace("String should", "must")
