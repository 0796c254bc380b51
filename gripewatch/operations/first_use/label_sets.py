"""Starter label sets, one for each kind of app, and a guess at which kind an app is."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from models.records import Feature

GENERAL = "general"
REVIEWS_TO_GUESS_FROM = 2000
_SHARE_WITH_SIGNS = 0.05


def kinds() -> list[str]:
    return list(_starters())


def starter_features(kind: str) -> list[Feature]:
    definitions = _starters()[GENERAL]["features"] | _starters()[kind]["features"]
    return [Feature(name, definition) for name, definition in definitions.items()]


def guess_kind(texts: Sequence[str]) -> str:
    """By English words that give a kind away, in reviews or in the app's name."""
    words = [set(re.findall(r"[a-z]+", text.lower())) for text in texts]
    counts = {
        kind: sum(not each.isdisjoint(starter.get("signs", ())) for each in words)
        for kind, starter in _starters().items()
    }
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] > _SHARE_WITH_SIGNS * len(texts) else GENERAL


@cache
def _starters() -> dict[str, Any]:
    paths = sorted((Path(__file__).parent / "starters").glob("*.yaml"))
    return {path.stem: yaml.safe_load(path.read_text(encoding="utf-8")) for path in paths}
