"""Whether one app version draws more complaints about each feature than the versions before it."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from scipy.special import betainc, betaincinv

from models.errors import BadInputError
from models.records import BASELINE
from workers.alerting.history import History, Split
from workers.alerting.periods import Ints

_FALSE_VERDICTS = 0.05  # for the release as a whole
_LEAST_RISE = 1.5
# "No worse" rules out a doubling, or else a rise of this share of the version's reviews.
_HARMLESS_SHARE = 0.02
_FEWEST_COMPLAINTS = 4


class Verdict(StrEnum):
    WORSE = "worse"
    SHORT_OF_EVIDENCE = "short of evidence"
    NO_WORSE = "no worse"


@dataclass(frozen=True)
class FeatureVerdict:
    feature: str
    verdict: Verdict
    complaints: int
    reviews: int
    complaints_before: int
    reviews_before: int


def release_verdicts(history: History, version: str) -> list[FeatureVerdict]:
    """The comparison is with the versions that appeared earlier, over the four weeks before this one did."""
    names, codes = history.names[Split.VERSION], history.codes[Split.VERSION]
    if not len(history.at):
        raise BadInputError("the app has no scored review yet")
    mine = codes == (names.index(version) if version in names else len(names))
    released = released_at(history.at[mine]) if mine.any() else int(history.at[-1]) + 1
    before = ~mine & (history.at >= released - BASELINE) & (history.at < released)
    counts = [
        (feature, int(mine[each.review].sum()), int(mine.sum()), int(before[each.review].sum()), int(before.sum()))
        for feature, each in history.complaints.items()
    ]
    return [FeatureVerdict(each[0], verdict_on(*each[1:], len(counts)), *each[1:]) for each in counts]


def released_at(review_times: Ints) -> int:
    """A few testers review a version long before most people have it."""
    return int(np.quantile(review_times, 0.05))


def verdict_on(complaints: int, reviews: int, complaints_before: int, reviews_before: int, features: int) -> Verdict:
    if not reviews or not reviews_before:
        return Verdict.SHORT_OF_EVIDENCE
    usual = (complaints_before + 0.5) / (reviews_before + 1)
    if complaints >= max(_FEWEST_COMPLAINTS, _LEAST_RISE * usual * reviews):
        # Given their total, the complaints split between the two sets of reviews by chance alone.
        chance = betainc(complaints, complaints_before + 1, reviews / (reviews + reviews_before))
        if chance < _FALSE_VERDICTS / features:
            return Verdict.WORSE
    at_most = betaincinv(complaints + 0.5, reviews - complaints + 0.5, 0.95)
    return (
        Verdict.NO_WORSE
        if at_most < min(max(2 * usual, usual + _HARMLESS_SHARE), (1 + usual) / 2)
        else Verdict.SHORT_OF_EVIDENCE
    )
