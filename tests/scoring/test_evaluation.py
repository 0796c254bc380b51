import pytest

from models.records import Complaint, Finding
from workers.scoring.evaluation import Tally, Truth, evaluate


def finding(language, *features):
    return Finding(tuple(Complaint(name, 1, 0, 0) for name in features), bool(features), language)


def test_pairs_are_tallied_overall_by_feature_and_by_language():
    result = evaluate(
        [finding("en", "login", "ads"), finding("fr"), finding(None, "ads"), finding("en", "sync")],
        [Truth(["login"]), Truth(["login", "ads"]), Truth(["ads"]), Truth([], unjudged=["sync"])],
    )
    assert result.overall == Tally(hit=2, extra=1, missed=2)
    assert result.by_feature == {"ads": Tally(1, 1, 1), "login": Tally(1, 0, 1)}
    assert result.by_language == {"en": Tally(1, 1, 0), "fr": Tally(0, 0, 2), "unknown": Tally(1, 0, 0)}
    assert (result.overall.precision, result.overall.recall, result.overall.f1) == pytest.approx((2 / 3, 1 / 2, 4 / 7))


def test_nothing_found_and_nothing_expected_divides_by_no_zero():
    overall = evaluate([finding("en")], [Truth([])]).overall
    assert (overall.precision, overall.recall, overall.f1) == (0, 0, 0)
