import json

import pytest

from gripewatch.operations.examples import learn_from, read_examples
from gripewatch.operations.scoring import findings_for
from models.errors import BadInputError
from models.records import Example, Feature, Learner, ScorerChoice
from tests.labels.support import CRASH, FEATURES, LOGIN, OTTER
from tests.running import gripewatch, write_lines
from tests.scoring.support import named, synthetic_texts
from workers.scoring import entailment, learning
from workers.scoring.loading import load_scorer, loaded_scorer
from workers.scoring.tars import TEACHER_MODEL

LABELS = [Feature(**each) for each in FEATURES]
KNOWN = [{"text": text, "complaints": ["Project Otter"]} for text in OTTER[:8]] + [{"text": "Lovely", "complaints": []}]


@pytest.fixture
def examples(tmp_path):
    return read_examples(write_lines(tmp_path / "examples.jsonl", KNOWN), LABELS)


def found(scorer, features, texts):
    return [named(each) for each in findings_for(scorer, [(text, None) for text in texts], features)]


def test_score_learns_a_feature_from_examples(tmp_path):
    (features := tmp_path / "features.yaml").write_text(json.dumps(FEATURES))
    reviews = write_lines(tmp_path / "reviews.jsonl", [{"text": text} for text in (OTTER[-1], CRASH, "Great app")])
    done = gripewatch("score", reviews, "--features", features, "--examples", write_lines(tmp_path / "known", KNOWN))
    assert [json.loads(line)["complaints"] for line in done.stdout.splitlines()] == [["Project Otter"], ["crashes"], []]
    assert "Learned 1 of the features from 9 examples" in done.stderr


def test_a_lesson_changes_no_other_feature_and_does_not_depend_on_the_batch(examples):
    scorer, texts = loaded_scorer(ScorerChoice()), [*synthetic_texts(150), *OTTER]
    taught, _ = learn_from(scorer, LABELS, examples, Learner.HEAD, [])
    before, after = found(scorer, LABELS, texts), found(scorer, taught, texts)
    assert before != after
    assert [set(each) - {"Project Otter"} for each in before] == [set(each) - {"Project Otter"} for each in after]
    readings = scorer.read(texts)
    assert scorer.judge(readings, [2] * len(texts), taught) == [
        scorer.judge([each], [2], taught)[0] for each in readings
    ]


def test_what_measures_worse_on_examples_held_back_is_not_used():
    scorer = loaded_scorer(ScorerChoice())
    # Like texts with labels that follow no pattern.
    texts = [f"{LOGIN} Attempt {number}." for number in range(24)]
    examples = [Example(text, None, {"login": True, "Project Otter": at % 2 == 0}) for at, text in enumerate(texts)]
    taught, outcome = learn_from(scorer, LABELS, examples, Learner.HEAD, [])
    assert (taught, "is not used" in outcome) == (LABELS, True)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([], "is empty"),
        ([{"text": CRASH, "complaints": ["crash"]}], "line 1: complaints: 'crash' is not in the features file"),
        ([{"text": CRASH, "complaints": []}, {"text": CRASH.upper(), "complaints": ["crashes"]}], "line 2 contradicts"),
        ([{"text": CRASH}], "must be a list"),
        ([{"text": " ", "complaints": []}], "is empty"),
    ],
)
def test_bad_examples_say_what_is_wrong(tmp_path, lines, cause):
    with pytest.raises(BadInputError, match=cause):
        read_examples(write_lines(tmp_path / "examples.jsonl", lines), LABELS)


def test_a_repeated_example_adds_what_the_first_left_unjudged(tmp_path):
    lines = [{"text": CRASH, "complaints": [], "unjudged": ["crashes"]}, {"text": CRASH, "complaints": ["crashes"]}]
    (example,) = read_examples(write_lines(tmp_path / "examples.jsonl", lines), LABELS)
    assert example.verdicts == {"crashes": True, "login": False, "Project Otter": False}


def test_too_few_examples_say_so(examples):
    assert "Too few" in learn_from(loaded_scorer(ScorerChoice()), LABELS, examples[:2], Learner.HEAD, [])[1]


def test_tars_learns_a_feature_and_still_serves_one_without_examples(examples):
    scorer = load_scorer(ScorerChoice("reference", TEACHER_MODEL))

    def chances():
        return scorer.scores(scorer.read([OTTER[-1], CRASH, LOGIN]), LABELS, rough=True)

    before = chances()
    learn_from(scorer, LABELS, examples, Learner.TARS, [])
    after = chances()
    assert after[0, 2] > 3 * before[0, 2]
    assert after[1:, :2].argmax(axis=1).tolist() == [0, 1]
    assert min(after[1, 0], after[2, 1]) > 0.5


def test_tars_teaches_the_fast_scorer(examples, monkeypatch):
    for module, name, less in (learning, "_FOLDS", 2), (learning, "_FEWEST_OTHERS", 30), (entailment, "_MOST_STEPS", 1):
        monkeypatch.setattr(module, name, less)
    scorer = loaded_scorer(ScorerChoice())
    by_tars, _ = learn_from(scorer, LABELS, examples, Learner.TARS, [])
    by_head, _ = learn_from(scorer, LABELS, examples, Learner.HEAD, [])
    assert by_tars[2].lesson not in (b"", by_head[2].lesson)
    assert found(scorer, by_tars, [OTTER[-1], "Great app"]) == [["Project Otter"], []]
    assert by_tars[:2] == LABELS[:2]
