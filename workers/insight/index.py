"""Some reviews as passages, to be searched for the ones that are most like a statement."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.typing import NDArray

from models.records import ScorerChoice
from workers.scoring.embedding_scorer import EmbeddingScorer
from workers.scoring.encoder import Vectors, unit
from workers.scoring.loading import loaded_scorer
from workers.scoring.passages import split_passages

_MOST_PASSAGES = 4
_PHRASE_BONUS = 0.3


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    phrase: str = ""  # words that the reviews which entail it are likely to use
    promise: float = 1  # how likely its proposer thinks it to hold
    seeds: tuple[str, ...] = ()  # passages that its proposer saw entail it
    is_vague: bool = False

    def is_named_in(self, text: str) -> bool:
        """Whether the text uses its phrase, perhaps with another ending."""
        stem = re.escape(self.phrase.removesuffix("s"))
        ending = r"\w{0,3}" if len(stem) > 4 else "(e?s|ed|ing)?"
        return re.search(rf"\b{stem}{ending}\b", text, re.IGNORECASE) is not None


class Index:
    def __init__(self, scorer: EmbeddingScorer, reviews: Sequence[str]) -> None:
        self.reviews = reviews
        self._scorer = scorer
        spans = [split_passages(review)[:_MOST_PASSAGES] for review in reviews]
        self.texts = [as_prose(text[start:end]) for text, own in zip(reviews, spans, strict=True) for start, end in own]
        self._owners = np.repeat(np.arange(len(reviews)), list(map(len, spans)))
        self._starts = self._owners.searchsorted(np.arange(len(reviews)))
        self._vectors = self._embed(self.texts)

    def nearest(self, statements: Sequence[Statement]) -> tuple[Vectors, NDArray[np.int64]]:
        """Statements by reviews: the likeness of the review's nearest passage, and that passage's index."""
        queries = self._embed([each.text for each in statements])
        likeness = queries @ self._vectors.T
        for row, query, statement in zip(likeness, queries, statements, strict=True):
            if statement.seeds:  # they bridge a gap in wording or in language
                np.maximum(row, self._vectors @ (query + unit(self._embed(statement.seeds).sum(axis=0))) / 2, out=row)
            if statement.phrase:
                # A statement that only names a phrase holds of no passage without it.
                without = -1 if statement.is_vague else 0
                row += [_PHRASE_BONUS if statement.is_named_in(text) else without for text in self.texts]
        best = np.array([np.lexsort((-row, self._owners))[self._starts] for row in likeness])
        return np.take_along_axis(likeness, best, axis=1), best

    def _embed(self, texts: Sequence[str]) -> Vectors:
        return unit(self._scorer.heads.centred(self._scorer.encoder.encode(texts)))


def default_scorer() -> EmbeddingScorer:
    return cast(EmbeddingScorer, loaded_scorer(ScorerChoice()))


def as_prose(text: str) -> str:
    """On one line. A title becomes a sentence."""
    return " ".join(re.sub(r"(?<=\w) *\n", ". ", text.replace("’", "'")).split())
