"""Counts the held-out reviews that entail each statement."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from workers.insight.index import Index, Statement
from workers.insight.verifier import ENTAILED, Verifier
from workers.scoring.embedding_scorer import EmbeddingScorer

_BLOCK = 500
_STEP = 10
_LEAST_LIKENESS = 0.4

_Evidence = dict[int, tuple[float, str]]  # by review: the chance of entailment, and the passage


@dataclass
class Tally:
    statement: Statement
    evidence: _Evidence = field(default_factory=dict)  # among the reviews
    in_baseline: int = 0


@dataclass
class Trial:
    tallies: list[Tally]
    reviews: int = 0  # how many were judged
    baseline: int = 0


def try_statements(
    statements: Sequence[Statement],
    reviews: Sequence[str],
    baseline: Sequence[str],
    scorer: EmbeddingScorer,
    verifier: Verifier,
    token_limit: int,
) -> Trial:
    """In blocks, as far as the tokens go: a common complaint shows in few reviews, and a rare one costs little."""
    trial = Trial([Tally(statement) for statement in statements])
    blocks = -(-(len(reviews) + len(baseline)) // _BLOCK)
    for block in range(blocks):
        own, usual = reviews[block::blocks], baseline[block::blocks]
        # The two sides are mixed, so that the search cannot favour either.
        mixed = random.Random(block).sample(list(enumerate([*own, *usual])), len(own) + len(usual))
        spent = verifier.tokens_read
        found = _search(statements, Index(scorer, [text for _, text in mixed]), verifier, token_limit)
        for tally, evidence in zip(trial.tallies, found, strict=True):
            ours = {trial.reviews + mixed[at][0]: each for at, each in evidence.items() if mixed[at][0] < len(own)}
            tally.evidence |= ours
            tally.in_baseline += len(evidence) - len(ours)
        trial.reviews += len(own)
        trial.baseline += len(usual)
        if 2 * verifier.tokens_read - spent > token_limit:
            break
    return trial


def _search(statements: Sequence[Statement], index: Index, verifier: Verifier, token_limit: int) -> list[_Evidence]:
    """Each statement is tried on the passages most like it, a few at a time, until none of a few entails it."""
    likeness, nearest = index.nearest(statements)
    waiting = {
        number: [int(review) for review in np.argsort(-row, kind="stable") if row[review] >= _LEAST_LIKENESS]
        for number, row in enumerate(likeness)
    }
    evidence: list[_Evidence] = [{} for _ in statements]
    while waiting:
        asked = [(number, review) for number, queue in waiting.items() for review in queue[:_STEP]]
        pairs = [(index.texts[nearest[number, review]], statements[number].text) for number, review in asked]
        fruitful = set()
        for (number, review), (passage, _), chance in zip(asked, pairs, verifier.chances(pairs), strict=True):
            if chance >= ENTAILED:
                evidence[number][review] = float(chance), passage
                fruitful.add(number)
        if verifier.tokens_read > token_limit:
            break
        waiting = {number: queue[_STEP:] for number, queue in waiting.items() if number in fruitful}
    return evidence
