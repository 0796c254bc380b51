"""Writes a first config and its features file, with comments."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from gripewatch.operations.first_use.label_sets import starter_features
from gripewatch.operations.first_use.listings import stores_for
from models.errors import BadInputError
from models.records import DEFAULT_FALSE_PAGES_PER_MONTH
from models.source_config import SourceConfig
from producers.stores.registry import STORES
from producers.stores.store import Store

WEBHOOK_VARIABLE = "GRIPEWATCH_WEBHOOK_URL"
_EXAMPLE_PARTS = {"storefronts": ["us", "gb"], "languages": ["en", "es"]}
_REMARKS = {
    "key": "a path from this file, or {env: NAME}; docs/stores.md says how to get it",
    "key_id": "shown beside the key",
    "issuer_id": "shown above the team's keys; leave it out for an individual key",
    "storefronts": "each one is a list of its own; the others are not read",
    "languages": "each one is a list of its own; the others are not read",
}


def write_first_files(path: Path, name: str, kind: str, sources: Sequence[SourceConfig], webhook: str | None) -> Path:
    """Writes both files or neither, and never over another. Gives the features file."""
    features = path.with_name(f"{name}-features.yaml")
    written: list[Path] = []
    for file, text in ((path, _config(name, features.name, sources, webhook)), (features, starter_file(kind))):
        try:
            with file.open("x", encoding="utf-8") as opened:
                written.append(file)
                opened.write(text)
        except OSError as error:
            for each in written:
                each.unlink()
            raise BadInputError(f"{file}: {error.strerror}; nothing was written") from None
    return features


def _config(name: str, features_file: str, sources: Sequence[SourceConfig], webhook: str | None) -> str:
    off = "" if webhook else "# "
    lines = [
        "# Try this file with `gripewatch check FILE`, and run it with `gripewatch up --config FILE`.",
        "apps:",
        f"  - name: {_scalar(name)}",
        f"    features: {_scalar(features_file)}",
        f"    # false_pages_per_month: {DEFAULT_FALSE_PAGES_PER_MONTH}  # allow more, to be paged sooner",
        "    # Stores are polled every five minutes. Reviews can also be imported or pushed.",
        "    sources:" if sources else "    sources: []  # docs/stores.md has an example for each store",
        *(f"      {line}" for line in _sources(sources)),
        f"    {off}channels: [oncall]",
        "",
        "# Where notices go. Nobody is paged until the app names a channel.",
        f"{off}channels:",
        f"{off}  - name: oncall",
        f"{off}    type: webhook",
        f"{off}    url: {_scalar(webhook) if webhook else f'{{env: {WEBHOOK_VARIABLE}}}'}",
    ]
    return "\n".join(lines) + "\n"


def _sources(sources: Sequence[SourceConfig]) -> list[str]:
    lines, shown = [], {source.type for source in sources}
    for source in sources:
        store = STORES[source.type]
        lines += [f"# {store.summary}", *_source(store, source)]
        for other in stores_for(store.source):
            if other.type not in shown:
                shown.add(other.type)
                example = SourceConfig(type=other.type, app=source.app)
                lines += [f"# {line}" for line in (f"# {other.summary}", *_source(other, example))]
    return lines


def _source(store: type[Store], source: SourceConfig) -> list[str]:
    """A value that is not known yet gets a stand-in, which `check` will point at."""
    lines = [f"- type: {store.type}", f"  app: {_scalar(source.app)}"]
    for field in store.own_fields():
        given = getattr(source, field)
        if field == "key":
            value = f"{{file: {_scalar(given.file if given else f'{store.type}.key')}}}"
        elif field in _EXAMPLE_PARTS:
            value = f"[{', '.join(given or _EXAMPLE_PARTS[field])}]"
        else:
            value = _scalar(given or f"YOUR_{field.upper()}")
        left_out = field in store.takes and not given and source.key_id is not None
        lines.append(f"  {'# ' * left_out}{field}: {value}  # {_REMARKS[field]}")
    return lines


def starter_file(kind: str) -> str:
    lines = [
        f"# A starter label set for the kind of app named {kind}. Make it your own: drop what the app lacks,",
        "# add what it has, and define each feature in the words that reviewers use.",
        "features:",
    ]
    for feature in starter_features(kind):
        lines += [f"  - name: {feature.name}", f"    definition: {feature.definition}"]
    return "\n".join(lines) + "\n"


def _scalar(text: str) -> str:
    plain = re.fullmatch(r"[\w./][\w./-]*", text) and text.lower() != "null"
    return text if plain else json.dumps(text, ensure_ascii=False)
