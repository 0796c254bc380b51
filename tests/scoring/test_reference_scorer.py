import numpy as np
import pytest
import torch
from transformers import pipeline

from tests.scoring.support import FEATURES, find, named
from workers.scoring.entailment import Entailment
from workers.scoring.hub import model_folder
from workers.scoring.reference_scorer import ReferenceScorer, premise
from workers.scoring.scorer import DEFAULT_MODELS
from workers.scoring.tars import TEACHER_MODEL

TEXT = "I cannot sign in with my password any more."
TWO = FEATURES[:2]


@pytest.fixture(scope="module")
def folder():
    return model_folder(DEFAULT_MODELS["reference"])


@pytest.fixture(scope="module")
def entailment(folder):
    return Entailment(folder, torch.device("cpu"))


@pytest.fixture(scope="module")
def zero_shot(folder):
    return pipeline("zero-shot-classification", str(folder))


@pytest.mark.parametrize("single_label", [False, True])
def test_scores_are_the_pipelines(zero_shot, entailment, single_label):
    scorer = ReferenceScorer(entailment, single_label=single_label)
    readings = scorer.read([TEXT])
    hypotheses = [scorer.hypothesis(feature) for feature in TWO]
    result = zero_shot(premise(readings[0]), hypotheses, hypothesis_template="{}", multi_label=not single_label)
    expected = np.array([result["scores"][result["labels"].index(each)] for each in hypotheses])
    assert expected.max() > 0.5
    assert scorer.scores(readings, TWO, rough=False)[0] == pytest.approx(expected, abs=0.001)

    reported = {each.feature: each.score for each in scorer.judge(readings, [None], TWO)[0].complaints}
    assert reported == pytest.approx({TWO[at].name: expected[at] for at in np.flatnonzero(expected > 0.5)}, abs=0.001)


def test_the_premise_has_the_texts_sentiment_and_the_hypothesis_has_the_definition(entailment):
    scorer = ReferenceScorer(entailment)
    unhappy, happy = map(premise, scorer.read([TEXT, "Wonderful, I love it."]))
    assert unhappy == f"The sentiment of this review is negative. {TEXT}"
    assert "is positive" in happy
    assert TWO[1].definition in scorer.hypothesis(TWO[1])


def test_a_template_of_ones_own(entailment):
    scorer = ReferenceScorer(entailment, "This example is {name}.", single_label=True)
    assert scorer.hypothesis(TWO[1]) == "This example is login."
    assert named(find(scorer, TEXT, features=TWO)) == ["login"]
    assert named(find(scorer, "Wonderful, I love it.", features=TWO)) == []


def test_a_huge_odd_review_is_cut_short():
    small = Entailment(model_folder(TEACHER_MODEL), torch.device("cpu"))
    assert len(ReferenceScorer(small).read(["\x00\ud800😡" * 80_000])[0]) < 10_000
