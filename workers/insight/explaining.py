"""What is said of an incident after its page: what its reviews describe, and whether that is a defect or a dislike."""

import gc
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from models.insight_config import InsightConfig
from models.records import Intent
from workers.insight.describing import describe
from workers.insight.index import default_scorer
from workers.insight.intents import IntentReader
from workers.insight.sampling import is_mostly_english, sample
from workers.scoring.readings import unpack

_MOST_FOR_INTENTS = 50
_WEIGHT_OF_INTENTS = 1 / 3
_DEFECT, _DISLIKE = 2 / 3, 1 / 2


def explain(reviews: Sequence[str], baseline: Sequence[str], config: InsightConfig) -> dict[str, Any]:
    """As `incidents.insight` stores it."""
    some, intents = sample(reviews, _MOST_FOR_INTENTS), Counter[Intent]()
    # The default model takes most text in other languages for praise.
    if some and (config.intents.model or is_mostly_english(some)):
        intents.update(IntentReader(config.intents).intents(some))
        gc.collect()  # together, the models would not fit beside the rest of the stack
    described = asdict(describe(reviews, baseline, config))
    return described | {"intents": dict(intents.most_common()), "verdict": verdict(some, intents)}


def verdict(reviews: Sequence[str], intents: Counter[Intent]) -> str | None:
    """Intents alone often take "still no dark mode" for a bug, so the scorer's sense of a malfunction counts too."""
    if not reviews:
        return None
    scorer = default_scorer()
    rows, counts = unpack(scorer.read(reviews), len(scorer.heads.centre))
    faulty = float(np.logical_or.reduceat(rows["malfunction"] > 0, np.cumsum(counts) - counts).mean())
    if intents:
        faulty += _WEIGHT_OF_INTENTS * (intents[Intent.BUG] / intents.total() - faulty)
    return "defect" if faulty >= _DEFECT else "dislike" if faulty <= _DISLIKE else "mixed"
