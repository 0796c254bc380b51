"""Gives a group of complaints a name and a definition: a well-known feature's, or one in the group's own words."""

from collections.abc import Sequence

import numpy as np

from models.records import Feature
from workers.insight.phrases import key_phrases
from workers.scoring.embedding_scorer import EmbeddingScorer
from workers.scoring.encoder import Vectors, unit
from workers.scoring.heads import embed_features, logits

_PHRASES = 6
_PHRASES_DEFINING = 4
_MOST_OTHERS = 600
_LEAST_SHARE_OF_GROUP = 0.2
_LEAST_LIKENESS = 0.5
# Words taken from the group are bound to be like it, and a written definition reads better.
_HEAD_START = 0.08
_SAME_FEATURE = 0.75


class Namer:
    def __init__(self, scorer: EmbeddingScorer, known: Sequence[Feature], in_use: Sequence[Feature]) -> None:
        self._scorer = scorer
        self._taken = {feature.name.casefold() for feature in in_use}
        self._in_use = self._embed(in_use)
        is_broad = logits(scorer.heads.broad, embed_features(scorer.encoder, known)) > 0
        self._known = [feature for feature, broad in zip(known, is_broad, strict=True) if not broad]
        self._known_vectors = self._embed(self._known)

    def name(self, texts: Sequence[str], others: Sequence[str], centre: Vectors) -> Feature | None:
        """None if nothing fits the group, or if it is a feature in use that the scorer narrowly missed."""
        own = _in_own_words(texts, others[:_MOST_OTHERS])
        candidates, vectors = [*self._known, *own], np.vstack([self._known_vectors, self._embed(own)])
        likeness = vectors @ centre + _HEAD_START * (np.arange(len(candidates)) < len(self._known))
        best = int(likeness.argmax())
        is_new = self._is_new(candidates[best], vectors[best])
        return candidates[best] if is_new and likeness[best] >= _LEAST_LIKENESS else None

    def unused(self) -> list[Feature]:
        """The known features that none in use stands for."""
        return [
            each for each, vector in zip(self._known, self._known_vectors, strict=True) if self._is_new(each, vector)
        ]

    def _is_new(self, feature: Feature, vector: Vectors) -> bool:
        return feature.name.casefold() not in self._taken and not (self._in_use @ vector > _SAME_FEATURE).any()

    def _embed(self, features: Sequence[Feature]) -> Vectors:
        if not features:
            return np.zeros((0, len(self._scorer.heads.centre)), np.float32)
        return unit(embed_features(self._scorer.encoder, features) - self._scorer.heads.centre)


def _in_own_words(texts: Sequence[str], others: Sequence[str]) -> list[Feature]:
    phrases = key_phrases(texts, others, _PHRASES)
    features = []
    for phrase in phrases:
        if len(phrase.texts) >= _LEAST_SHARE_OF_GROUP * len(texts):
            related = [f"“{each.text}”" for each in phrases if each is not phrase][: _PHRASES_DEFINING - 1]
            subject = phrase.as_noun if phrase.is_noun else f"“{phrase.text}”"
            ending = f", where reviews also say {', '.join(related)}" if related else ""
            features.append(Feature(phrase.text, f"problems with {subject}{ending}"))
    return features
