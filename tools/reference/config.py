"""The keys of the config and features files, from their JSON Schema."""

import json
import re
from collections.abc import Iterator
from typing import Any

from models.config import Config
from producers.stores.registry import STORES
from tools.reference.markdown import codes, table

Schema = dict[str, Any]

_BOUNDS = {
    "exclusiveMinimum": "above {:,g}",
    "minimum": "from {:,g}",
    "maximum": "up to {:,g}",
    "maxLength": "up to {:,} characters",
    "maxItems": "up to {:,}",
}
_WORDS = {
    "string": "text",
    "number": "number",
    "object": "mapping",
    "integer": "whole number",
    "boolean": "`true` or `false`",
}


def page() -> Iterator[str]:
    root = Config.model_json_schema()
    known = root["$defs"]
    known["SourceConfig"]["properties"]["type"]["enum"] = list(STORES)  # the schema leaves these to the stores
    yield "# Config keys"
    yield "[Configuration](../configuration.md) says how a file is written and applied."
    for title, schema in [("Top level", root), *((_title(name), known[name]) for name in _parts(root, known))]:
        yield f"## {title}"
        required = schema.get("required", ())
        rows = (
            [f"`{key}`", _kind(each, known), _default(each, key in required), each.get("description", "")]
            for key, each in schema["properties"].items()
        )
        yield table(["Key", "Value", "Default", "Meaning"], rows)


def _parts(schema: Schema, known: Schema) -> list[str]:
    """The mappings that it holds, in the order of a file."""
    names = re.findall(r'"\$ref": "#/\$defs/(\w+)"', json.dumps(schema["properties"]))
    own = [name for name in names if name != "Secret" and "properties" in known[name]]
    return list(dict.fromkeys(each for name in own for each in (name, *_parts(known[name], known))))


def _title(name: str) -> str:
    return re.sub("(?=Channel$)", " ", name.removesuffix("Config")).replace("Channel", "channel")


def _kind(schema: Schema, known: Schema) -> str:
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(_kind(each, known) for each in choices if each.get("type") != "null")
    if name := schema.get("$ref", "").rpartition("/")[2]:
        if name == "Secret":
            return "[secret](../configuration.md#secrets)"
        if "properties" in known[name]:
            return f"[{_title(name)}](#{_title(name).lower().replace(' ', '-')})"
        return _kind(known[name], known)
    if "const" in schema or "enum" in schema:
        return codes(schema.get("enum") or [schema["const"]])
    kind = f"list of {_kind(schema['items'], known)}" if schema["type"] == "array" else _WORDS[schema["type"]]
    bounds = " ".join(words.format(schema[bound]) for bound, words in _BOUNDS.items() if bound in schema)
    return f"{kind} ({bounds})" if bounds else kind


def _default(schema: Schema, is_required: bool) -> str:
    default = schema.get("default")
    if default is None or isinstance(default, dict):
        return "Required" * is_required
    return "`{}`".format(json.dumps(default).replace('"', ""))
