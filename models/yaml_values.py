"""From YAML's nodes to lists, mappings and text, within limits that aliases cannot get round."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from models.errors import BadInputError
from models.normal_form import normalized
from models.records import UNSTORABLE

MAX_VALUES = 500_000  # these three with aliases expanded
MAX_CHARACTERS = 50_000_000
MAX_DEPTH = 50
TOO_DEEP = f"nested too deeply; the limit is {MAX_DEPTH} levels"


def check_size(path: Path, content: bytes) -> None:
    """With libyaml, which is far quicker than the parser whose messages are shown."""
    depth = values = 0
    with suppress(yaml.YAMLError, ValueError):
        for event in yaml.parse(content, yaml.CSafeLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            values += isinstance(event, yaml.NodeEvent)
            if depth > MAX_DEPTH:
                raise BadInputError(f"{path}: {TOO_DEEP}")
            if values > MAX_VALUES:
                raise BadInputError(f"{path}: holds more than the limit of {MAX_VALUES:,} values")


def plain_values(path: Path, root: yaml.Node) -> Any:
    return _Builder(path).build(root, 1)


class _Builder:
    """Keeps scalars as typed, so that `name: no` and `app: 0123` stay text, and the schema says what is a number."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.values = self.characters = 0
        self._texts: dict[yaml.Node, str] = {}

    def build(self, node: yaml.Node, depth: int) -> Any:
        self.values += 1
        if self.values > MAX_VALUES:
            raise BadInputError(f"{self.path}: its aliases expand to more than the limit of {MAX_VALUES:,} values")
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag.endswith(":null") else self._text(node)
        if depth > MAX_DEPTH:
            raise self._fault(node, TOO_DEEP)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, depth)
        return [self.build(child, depth + 1) for child in node.value]

    def _text(self, node: yaml.ScalarNode) -> str:
        self.characters += len(node.value)
        if self.characters > MAX_CHARACTERS:
            raise BadInputError(
                f"{self.path}: its aliases expand to more than the limit of {MAX_CHARACTERS:,} characters"
            )
        if node not in self._texts:
            if UNSTORABLE.search(node.value):
                raise self._fault(node, "holds an escape that is no character")
            self._texts[node] = normalized("NFC", node.value)
        return self._texts[node]

    def _mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, child in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._fault(key, "a key must be plain text")
            if (name := self._text(key)) in own:
                raise self._fault(key, f"{name!r} is given twice")
            value = self.build(child, depth + 1)
            if name != "<<":
                own[name] = value
                continue
            for other in value if isinstance(value, list) else [value]:
                if not isinstance(other, dict):
                    raise self._fault(key, "'<<' merges only mappings")
                merged |= {inherited: each for inherited, each in other.items() if inherited not in merged}
        # A key with nothing after it means the default.
        return {key: value for key, value in (merged | own).items() if value is not None}

    def _fault(self, node: yaml.Node, cause: str) -> BadInputError:
        return BadInputError(f"{self.path}, line {node.start_mark.line + 1}: {cause}")
