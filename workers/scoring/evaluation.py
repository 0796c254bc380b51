"""Precision, recall and F1 of findings against known complaints. The unit is a (review, feature) pair."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from models.records import Finding

UNKNOWN_LANGUAGE = "unknown"


@dataclass(frozen=True, slots=True)
class Truth:
    """The features that one review complains about, and those that count neither way."""

    complaints: Collection[str]
    unjudged: Collection[str] = ()


@dataclass(slots=True)
class Tally:
    hit: int = 0
    extra: int = 0
    missed: int = 0

    @property
    def precision(self) -> float:
        return self.hit / max(self.hit + self.extra, 1)

    @property
    def recall(self) -> float:
        return self.hit / max(self.hit + self.missed, 1)

    @property
    def f1(self) -> float:
        return 2 * self.hit / max(2 * self.hit + self.extra + self.missed, 1)


@dataclass(frozen=True, slots=True)
class Evaluation:
    overall: Tally
    by_feature: dict[str, Tally]  # only features that were found or expected
    by_language: dict[str, Tally]


def evaluate(findings: Sequence[Finding], truths: Sequence[Truth]) -> Evaluation:
    overall = Tally()
    by_feature: dict[str, Tally] = defaultdict(Tally)
    by_language: dict[str, Tally] = defaultdict(Tally)
    for finding, truth in zip(findings, truths, strict=True):
        expected = set(truth.complaints)
        found = {complaint.feature for complaint in finding.complaints} - set(truth.unjudged)
        for feature in expected | found:
            for tally in overall, by_feature[feature], by_language[finding.language or UNKNOWN_LANGUAGE]:
                tally.hit += feature in expected and feature in found
                tally.extra += feature not in expected
                tally.missed += feature not in found
    return Evaluation(overall, dict(sorted(by_feature.items())), dict(sorted(by_language.items())))
