"""What is said of an incident after its page: what its reviews describe, and whether that is a defect or a dislike."""

import gc
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from models.insight_config import InsightConfig
from models.records import Intent
from workers.insight.describing import describe, loaded_verifier
from workers.insight.index import default_scorer
from workers.insight.intents import IntentReader
from workers.insight.sampling import is_mostly_english, sample

_MOST_FOR_INTENTS = 50
_CLEAR_LEAD = 1.5


def explain(reviews: Sequence[str], baseline: Sequence[str], config: InsightConfig) -> dict[str, Any]:
    """As `incidents.insight` stores it."""
    comparison = asdict(describe(reviews, baseline, config))
    # Together, the models would not fit beside the rest of the stack.
    loaded_verifier.cache_clear()
    default_scorer.cache_clear()
    gc.collect()
    some = sample(reviews, _MOST_FOR_INTENTS)
    if not config.intents.model and not is_mostly_english(some):
        # The default model would call a defect in another language a dislike.
        return comparison | {"intents": {}, "verdict": None}
    intents = Counter(IntentReader(config.intents).intents(some))
    return comparison | {"intents": dict(intents.most_common()), "verdict": verdict(intents)}


def verdict(intents: Counter[Intent]) -> str | None:
    """All of an incident's reviews complain, so a request or a rant is a dislike."""
    defects, dislikes = intents[Intent.BUG], intents[Intent.FEATURE_REQUEST] + intents[Intent.OTHER]
    if not defects and not dislikes:
        return None
    if max(defects, dislikes) < _CLEAR_LEAD * min(defects, dislikes):
        return "mixed"
    return "defect" if defects > dislikes else "dislike"
