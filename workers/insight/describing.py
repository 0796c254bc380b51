"""Says how some reviews differ from a baseline: statements are proposed on a part of each, and verified on the rest."""

import re
from bisect import bisect
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from models.insight_config import InsightConfig
from workers.insight.index import Index, Statement, default_scorer
from workers.insight.proposer import propose
from workers.insight.sampling import is_mostly_english, sample
from workers.insight.significance import Description, significant
from workers.insight.verifier import Verifier
from workers.insight.verifying import try_statements

FEWEST_REVIEWS = 6
_MOST_REVIEWS, _MOST_OF_BASELINE = 900, 3000
_MOST_BYTES = 250_000  # of each side, which the encoder reads in a few seconds
_MOST_TO_PROPOSE_ON = 300


class _Plan(NamedTuple):
    verifier: str
    statements: int
    tokens: int  # what two cores can verify in about half a minute without bfloat16


_ENGLISH = _Plan("cross-encoder/nli-MiniLM2-L6-H768", 12, 40_000)
_OTHER_LANGUAGES = _Plan("MoritzLaurer/mDeBERTa-v3-base-mnli-xnli", 8, 16_000)

_loaded_verifier = lru_cache(maxsize=1)(Verifier)


@dataclass(frozen=True, slots=True)
class Comparison:
    descriptions: list[Description] = field(default_factory=list)  # the widest gap first
    remark: str | None = None  # why there is none


def describe(texts: Iterable[str], baseline_texts: Iterable[str], config: InsightConfig) -> Comparison:
    reviews, baseline = _affordable(texts, _MOST_REVIEWS), _affordable(baseline_texts, _MOST_OF_BASELINE)
    if min(len(reviews), len(baseline)) < FEWEST_REVIEWS:
        counts = f"{len(reviews):,} with text against {len(baseline):,} in the baseline, with copies counted once"
        return Comparison(remark=f"Too few reviews to compare: {counts}. Each side needs {FEWEST_REVIEWS}.")
    english = is_mostly_english(reviews)
    plan = _ENGLISH if english else _OTHER_LANGUAGES
    seen, seen_of_baseline = _to_propose_on(reviews), _to_propose_on(baseline)

    statements: list[Statement] = []
    if config.proposer:
        from workers.insight.generative import generate_statements

        statements = generate_statements(config.proposer, reviews[:seen], baseline[:seen_of_baseline], plan.statements)
    verifier, scorer = _loaded_verifier(config.verifier or plan.verifier), default_scorer()
    token_limit = verifier.tokens_read + plan.tokens
    if not config.proposer:
        sides = Index(scorer, reviews[:seen]), Index(scorer, baseline[:seen_of_baseline])
        statements = propose(*sides, verifier, plan.statements, english)
    elif not statements:
        return Comparison(remark=f"{config.proposer.model} proposed no statement of its own in 3 to 12 words.")

    if statements:
        trial = try_statements(statements, reviews[seen:], baseline[seen_of_baseline:], scorer, verifier, token_limit)
        if found := significant(trial):
            return Comparison([replace(each, text=_not_as_a_review(each.text, reviews)) for each in found])
    return Comparison(remark="Nothing stands out from the baseline.")


def _affordable(texts: Iterable[str], most: int) -> list[str]:
    some = sample(texts, most)
    return some[: bisect(list(accumulate(len(text.encode()) for text in some)), _MOST_BYTES)]


def _to_propose_on(side: list[str]) -> int:
    """Half of a few reviews, and a third of many: it takes more to prove a difference than to notice it."""
    return min(len(side) // 2, max(len(side) // 3, 30), _MOST_TO_PROPOSE_ON)


def _not_as_a_review(statement: str, reviews: Iterable[str]) -> str:
    """Someone may have written just "The app crashes". A description speaks of them all."""
    lines = {re.sub(r"\W+$", "", line).casefold() for review in reviews for line in review.splitlines()}
    if statement.casefold() not in lines or len(statement.split()) > 10:
        return statement
    return f"Users say {statement[0].lower()}{statement[1:]}"
