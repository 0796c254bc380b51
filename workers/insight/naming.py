"""Gives a group of complaints a name and a definition: a well-known feature's, or one in the group's own words."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from models.records import Feature
from workers.insight.index import Statement
from workers.insight.phrases import Phrase, key_phrases, telling_stems
from workers.insight.sampling import is_mostly_english
from workers.scoring.embedding_scorer import EmbeddingScorer
from workers.scoring.encoder import Vectors, unit
from workers.scoring.heads import embed_features, logits

_PHRASES = 4
_MOST_OTHERS = 600
_LEAST_SHARE_OF_GROUP = 0.25
_MOST_SHARE_OF_OTHERS = 0.04
_LEAST_LIKENESS, _PLAIN_LIKENESS = 0.5, 0.75
# Words taken from the group are bound to be like it, and a written definition reads better.
_HEAD_START = 0.08
_SAME_FEATURE, _SAME_GROUP = 0.75, 0.65
_LARGE_GROUP = 20


class Namer:
    def __init__(self, scorer: EmbeddingScorer, known: Sequence[Feature], in_use: Sequence[Feature]) -> None:
        self._scorer = scorer
        self._known = self._embed(known)
        self._in_use = self._embed(in_use)
        self._taken = {feature.name.casefold() for feature in in_use}
        self.given: dict[Feature, Vectors] = {}

    def name(self, texts: Sequence[str], others: Sequence[str], centre: Vectors) -> Feature | None:
        """None if nothing fits the group, or if a feature in use does. Like groups get the same one."""
        own = self._embed(_in_own_words(texts, others[:_MOST_OTHERS]))
        candidates = self._known | own
        likeness = {each: vector @ centre + _HEAD_START * (each not in own) for each, vector in candidates.items()}
        likely = sorted((each for each in candidates if likeness[each] >= _LEAST_LIKENESS), key=lambda e: -likeness[e])
        stems = list(map(telling_stems, texts)) if is_mostly_english(texts) else None
        fitting = (e for e in likely if likeness[e] >= _PLAIN_LIKENESS or not stems or _shares_words(e, stems))
        # A large group matters even if its name is poor.
        best = next(fitting, next(iter(own), None) if len(texts) >= _LARGE_GROUP else None)
        if best is None or not self._is_new(best, candidates[best]):
            return None
        for earlier, vector in self.given.items():
            if earlier.name.casefold() == best.name.casefold() or vector @ candidates[best] > _SAME_GROUP:
                return earlier
        self.given[best] = candidates[best]
        return best

    def unused(self) -> list[Feature]:
        """The known features that none in use stands for."""
        return [each for each, vector in self._known.items() if self._is_new(each, vector)]

    def _is_new(self, feature: Feature, vector: Vectors) -> bool:
        is_alike = any(each @ vector > _SAME_FEATURE for each in self._in_use.values())
        return not is_alike and feature.name.casefold() not in self._taken

    def _embed(self, features: Sequence[Feature]) -> dict[Feature, Vectors]:
        """It leaves out those such as "bugs", which take in every malfunction."""
        if not features:
            return {}
        heads, vectors = self._scorer.heads, embed_features(self._scorer.encoder, features)
        pairs = zip(features, unit(vectors - heads.centre), strict=True)
        return dict(compress(pairs, logits(heads.broad, vectors) <= 0))


def _shares_words(feature: Feature, stems: Sequence[set[str]]) -> bool:
    """Another kind of app's feature can seem close, as "air quality" does to "garbage"."""
    own = telling_stems(f"{feature.name} {feature.definition}")
    return bool(np.mean([not own.isdisjoint(each) for each in stems]) >= _LEAST_SHARE_OF_GROUP)


def _in_own_words(texts: Sequence[str], others: Sequence[str]) -> list[Feature]:
    """Not in words that many other reviews use too, such as the app's name."""

    def is_typical(phrase: Phrase) -> bool:
        elsewhere = sum(map(Statement("", phrase.text).is_named_in, others)) / max(len(others), 1)
        share = len(phrase.texts) / len(texts)
        is_rare = elsewhere <= _MOST_SHARE_OF_OTHERS or (phrase.text.islower() and elsewhere <= share / 2)
        return share >= _LEAST_SHARE_OF_GROUP and is_rare

    phrases = list(filter(is_typical, key_phrases(texts, others, _PHRASES)))
    features = []
    for phrase in phrases:
        related = ", ".join(each.text for each in phrases if each is not phrase)
        subject = phrase.as_noun if phrase.is_noun else f"“{phrase.text}”"
        features.append(Feature(phrase.text, f"problems with {subject}" + f" ({related})" * bool(related)))
    return features
