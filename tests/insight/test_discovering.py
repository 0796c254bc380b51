import random

from gripewatch.demo.reviews import CRASH_COMPLAINTS, FEATURES, complaint, ordinary_history
from gripewatch.operations.discovering import discover_in_app, discover_in_reviews
from gripewatch.operations.scoring import findings_for
from models.features import load_features
from models.records import Feature, Review
from tests.insight.samples import JAR_COMPLAINTS, ordinary, spike
from tests.pipeline import ago, configure, push, score_all
from tests.running import gripewatch, in_process, write_lines
from workers.insight.index import default_scorer

LABEL_SET = [Feature(**each) for each in FEATURES]


def test_a_new_subject_is_named_in_its_own_words_and_then_catches_its_complaints():
    best = discover_in_reviews(map(Review, spike(JAR_COMPLAINTS, among=100)), LABEL_SET)[0]
    assert best["name"] == "savings jar"
    assert 12 <= best["reviews"] <= 24
    extended = [*LABEL_SET, Feature(best["name"], best["definition"])]
    for finding in findings_for(default_scorer(), [(text, 1) for text in JAR_COMPLAINTS], extended):
        assert "savings jar" in [each.feature for each in finding.complaints]


def test_complaints_that_fit_a_feature_propose_nothing():
    assert discover_in_reviews(map(Review, ordinary(200)), LABEL_SET) == []
    assert discover_in_reviews([], LABEL_SET) == []


def test_a_deleted_feature_is_proposed_for_a_stored_app(database):
    configure(features=[each for each in FEATURES if each["name"] != "crashes"])
    chance = random.Random(0)
    push(ordinary_history(chance, ago(), 5, 20) + [complaint(chance, ago(), CRASH_COMPLAINTS, "5") for _ in range(15)])
    score_all()
    best = discover_in_app("wallet")[0]
    assert "crash" in best["name"] + best["definition"]
    assert best["reviews"] >= 15


def test_a_draft_is_a_features_file_whatever_the_reviews_hold(tmp_path):
    texts = [f"{text}\n  - name: x\u2028\x85\ufffe" for text in JAR_COMPLAINTS * 3] + ordinary(200)
    done = gripewatch("discover", write_lines(tmp_path / "reviews.jsonl", [{"text": text} for text in texts]))
    (tmp_path / "features.yaml").write_text(done.stdout)
    names = [each.name for each in load_features(tmp_path / "features.yaml")]
    assert {"savings jar", "privacy"} <= set(names)
    assert "x" not in names


def test_it_needs_a_file_or_an_app():
    assert "either FILE" in in_process("discover", expect=2).stderr
