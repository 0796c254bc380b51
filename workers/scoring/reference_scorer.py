"""The published method: one entailment pass for every review and feature."""

import json
from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from models.records import Complaint, Feature, Finding
from workers.scoring.entailment import Entailment
from workers.scoring.language import detect_language
from workers.scoring.passages import printable

DEFAULT_TEMPLATE = "The user complains about {name}: {definition}."
_MENTION_TEMPLATE = "This review is about {name}: {definition}."
_SENTIMENT_HYPOTHESIS = "This review is negative."
# About 400 tokens of English, which leaves room for the hypothesis.
_MAX_CHARACTERS = 1_600
_THRESHOLD = 0.5
_ROUGH_ERROR = 0.1
_WEIGHTLESS = 0.002


class ReferenceScorer:
    def __init__(self, entailment: Entailment, template: str | None = None, single_label: bool = False) -> None:
        self._entailment = entailment
        self._template = template or DEFAULT_TEMPLATE
        self._single_label = single_label

    def read(self, texts: Sequence[str]) -> list[bytes]:
        """Only the sentiment can be worked out without the label set, so a reading keeps the text."""
        texts = [printable(text[:_MAX_CHARACTERS]) for text in texts]
        logits = self._entailment.logits([(text, _SENTIMENT_HYPOTHESIS) for text in texts])
        return [
            json.dumps([text, bool(entailed > against)], ensure_ascii=False).encode()
            for text, (against, entailed) in zip(texts, logits, strict=True)
        ]

    def judge(
        self, readings: Sequence[bytes], ratings: Sequence[int | None], features: Sequence[Feature]
    ) -> list[Finding]:
        """Stars are left out, as in the published method."""
        findings = []
        for reading, scores in zip(readings, self._sifted_scores(readings, features), strict=True):
            text, negative = json.loads(reading)
            ranked = np.argsort(-scores, kind="stable")
            chosen = ranked[: int(negative)] if self._single_label else ranked[scores[ranked] > _THRESHOLD]
            complaints = tuple(Complaint(features[at].name, float(scores[at]), 0, len(text)) for at in chosen)
            findings.append(Finding(complaints, negative or bool(complaints), detect_language(text)))
        return findings

    def mentions(self, readings: Sequence[bytes], features: Sequence[Feature]) -> list[set[str]]:
        topical = ReferenceScorer(self._entailment, _MENTION_TEMPLATE)
        findings = topical.judge(readings, [None] * len(readings), features)
        return [{complaint.feature for complaint in finding.complaints} for finding in findings]

    def tune(self, readings: Sequence[bytes], verdicts: Sequence[Sequence[tuple[Feature, bool]]]) -> None:
        """The sentiments are taught too, as they were read, so that the model keeps them."""
        lessons = []
        for reading, own in zip(readings, verdicts, strict=True):
            text, negative = json.loads(reading)
            lessons.append(((text, _SENTIMENT_HYPOTHESIS), negative))
            lessons += [((premise(reading), self.hypothesis(feature)), so) for feature, so in own]
        self._entailment.tune(lessons)

    def scores(self, readings: Sequence[bytes], features: Sequence[Feature], rough: bool) -> NDArray[np.float32]:
        """Reviews by features, as the `transformers` zero-shot pipeline scores them; `rough` is in half precision."""
        return self._softmax(self._entailment.logits(self._pairs(readings, features), rough), len(features))

    def _sifted_scores(self, readings: Sequence[bytes], features: Sequence[Feature]) -> NDArray[np.float32]:
        """Half precision rules most pairs out. All that might be complaints are scored again in full precision."""
        if not readings or not features:
            return np.zeros((len(readings), 0), np.float32)
        pairs = self._pairs(readings, features)
        logits = self._entailment.logits(pairs, rough=True)
        if self._entailment.can_be_rough:
            # One softmax over all the features needs every one that carries weight.
            bar = _WEIGHTLESS if self._single_label else _THRESHOLD - _ROUGH_ERROR
            doubtful = np.flatnonzero(self._softmax(logits, len(features)) > bar)
            logits[doubtful] = self._entailment.logits([pairs[index] for index in doubtful.tolist()])
        return self._softmax(logits, len(features))

    def _pairs(self, readings: Sequence[bytes], features: Sequence[Feature]) -> list[tuple[str, str]]:
        return list(product(map(premise, readings), map(self.hypothesis, features)))

    def _softmax(self, logits: NDArray[np.float32], features: int) -> NDArray[np.float32]:
        logits = logits.reshape(-1, features, 2)
        scores: NDArray[np.float32] = (
            softmax(logits[..., 1], axis=1) if self._single_label else softmax(logits, axis=2)[..., 1]
        )
        return scores

    def hypothesis(self, feature: Feature) -> str:
        return printable(self._template.format(name=feature.name, definition=feature.definition))


def premise(reading: bytes) -> str:
    text, negative = json.loads(reading)
    return f"The sentiment of this review is {'negative' if negative else 'positive'}. {text}"
