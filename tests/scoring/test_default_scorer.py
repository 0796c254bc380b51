from unittest.mock import Mock

import pytest

from models.records import Feature, ScorerChoice
from tests.scoring.support import FEATURES, find, named, synthetic_texts
from workers.scoring.embedding_scorer import EmbeddingScorer
from workers.scoring.evaluation import evaluate
from workers.scoring.loading import load_scorer


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It closes the moment I open it", {"crashes"}),
        ("Love the editor, but sync is broken", {"sync"}),
        ("Love the sync, but the editor is broken", {"editor"}),
        ("I love the whiteboard. Notifications never arrive.", {"notifications"}),
        ("It crashes on launch. Also I never get notifications.", {"crashes", "notifications"}),
        ("The whiteboard is wonderful", set()),
        ("No crashes and no battery drain, very pleased", set()),
    ],
)
def test_one_review_alone_without_stars(scorer, text, expected):
    assert set(named(find(scorer, text))) == expected


@pytest.mark.parametrize("text", ["Terrible app, I hate it", "Far too expensive for what you get"])
def test_a_complaint_that_fits_no_feature_gets_none(scorer, text):
    finding = find(scorer, text, 1)
    assert (finding.complains, finding.complaints) == (True, ())


def test_a_lone_feature_does_not_take_every_complaint(scorer):
    assert named(find(scorer, "I cannot sign in", 1, FEATURES[1:2])) == ["login"]
    assert named(find(scorer, "It drains my battery", 1, FEATURES[1:2])) == []


def test_a_broad_feature_takes_in_a_malfunction_but_not_a_dislike(scorer):
    features = [*FEATURES, Feature("bugs", "errors and anything that does not work")]
    assert set(named(find(scorer, "The whiteboard stopped working, it shows an error", 1, features))) == {
        "whiteboard",
        "bugs",
    }
    assert named(find(scorer, "Far too expensive for what you get", 1, features)) == []


@pytest.mark.parametrize(
    ("text", "feature", "language"),
    [
        ("Je n'arrive plus à me connecter avec mon mot de passe", "login", "fr"),
        ("Die App verbraucht viel zu viel Akku und das Handy wird heiß", "battery", "de"),
        ("Saya tidak pernah menerima notifikasi dari aplikasi ini", "notifications", "id"),
        ("アプリを開くとすぐに落ちてしまいます", "crashes", "ja"),
        ("لا أستطيع تسجيل الدخول إلى حسابي", "login", "ar"),
    ],
)
def test_english_features_work_on_other_languages(scorer, text, feature, language):
    finding = find(scorer, text)
    assert (named(finding), finding.language) == ([feature], language)


def test_a_clear_text_overrules_its_stars(scorer):
    assert named(find(scorer, "It crashes every time I open it, please fix", 5)) == ["crashes"]
    assert named(find(scorer, "The whiteboard is wonderful, thank you", 1)) == []


def test_stars_settle_a_text_that_could_go_either_way(scorer):
    readings = scorer.read(["the battery", "notifications", "login", "sync", "about the editor"])
    low, high = (sum(each.complains for each in scorer.judge(readings, [stars] * 5, FEATURES)) for stars in (1, 5))
    assert low > high


@pytest.mark.parametrize("repeats", [10, 5_000])
def test_the_last_sentence_of_a_long_review_counts_and_is_quoted(scorer, repeats):
    text = "We use it every day and the whole team loves it. " * repeats + "But it drains my battery in an hour."
    (complaint,) = find(scorer, text).complaints
    assert (complaint.feature, text[complaint.start : complaint.end]) == ("battery", text[-36:])


def test_odd_text_is_read_into_little_space(scorer):
    texts = ["😡" * 9_000, "\x00\ud800", " \n ", "\u202eשלום", "a" * 250_000, "but " * 60_000, "\ufffe\x85", "."]
    readings = scorer.read(texts)
    assert max(map(len, readings)) < 20_000
    for text, finding in zip(texts, scorer.judge(readings, [None] * len(texts), FEATURES), strict=True):
        assert all(0 <= each.start <= each.end <= len(text) for each in finding.complaints)


def test_neighbours_change_neither_a_reading_nor_a_finding(scorer):
    texts = synthetic_texts(150)
    ratings = [index % 6 or None for index in range(len(texts))]
    readings = scorer.read(texts)
    together = scorer.judge(readings, ratings, FEATURES)
    assert sum(bool(finding.complaints) for finding in together) > 10
    assert [scorer.read([text])[0] for text in texts] == readings
    assert [scorer.judge([one], [stars], FEATURES)[0] for one, stars in zip(readings, ratings, strict=True)] == together


def test_repeated_texts_and_label_sets_are_encoded_once(scorer):
    encoder = Mock(wraps=scorer.encoder)
    watched = EmbeddingScorer(encoder, scorer.heads)
    readings = watched.read(["Keeps crashing"] * 20)
    for _ in range(3):
        watched.judge(readings, [1] * 20, FEATURES)
    assert [len(call.args[0]) for call in encoder.encode.call_args_list] == [1, 2 * len(FEATURES)]


def test_nothing_to_judge(scorer):
    assert scorer.read([]) == scorer.judge([], [], FEATURES) == []
    assert find(scorer, "Keeps crashing", features=[]).complains


def test_another_scorers_reading_is_refused(scorer):
    with pytest.raises(ValueError, match="another scorer"):
        scorer.judge([b'["text", true]'], [1], FEATURES)


def test_single_label_keeps_the_strongest(scorer):
    text = "It crashes on launch. Also I never get notifications."
    assert named(find(load_scorer(ScorerChoice(single_label=True)), text)) == named(find(scorer, text))[:1]


@pytest.mark.parametrize(("name", "target"), [("shops", 0.56), ("health-en", 0.76), ("health-fr", 0.72)])
def test_accuracy_on_real_reviews(scorer, labelled, name, target):
    reviews = labelled(name)
    readings = scorer.read(reviews.texts)
    with_stars, without = (
        evaluate(scorer.judge(readings, ratings, reviews.features), reviews.truths).overall.f1
        for ratings in (reviews.ratings, [None] * len(readings))
    )
    assert with_stars >= target
    assert without >= with_stars - 0.04
