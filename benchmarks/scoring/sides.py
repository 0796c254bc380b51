"""The scorers that are compared. Each imports its own libraries, so that its memory is its own."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.scoring.data import ReviewSet
from models.records import Complaint, Feature, Finding, ScorerChoice
from workers.scoring.evaluation import Tally, evaluate
from workers.scoring.hub import model_folder
from workers.scoring.loading import load_scorer
from workers.scoring.scorer import DEFAULT_MODELS, Scorer

SETFIT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_SETFIT_STEPS = 40
_READ_AT_ONCE = 512


@dataclass(frozen=True)
class Side:
    scores: Callable[[ReviewSet, int], np.ndarray]  # reviews by features, at a batch size
    batch_sizes: Sequence[int] = (0,)
    threshold: float | None = None  # None: its best on each set


def bart_pipeline(features: Sequence[Feature], timing: bool) -> Side:
    """Timed at the library's default precision. Accuracy is measured in bfloat16, or it would take hours."""
    import torch
    from transformers import pipeline

    folder = str(model_folder(DEFAULT_MODELS["reference"]))
    classify = pipeline("zero-shot-classification", folder, dtype=torch.float32 if timing else torch.bfloat16)
    labels = [f"{feature.name}: {feature.definition}" for feature in features]

    def scores(reviews: ReviewSet, batch_size: int) -> np.ndarray:
        template = "The user complains about {}."
        results = classify(reviews.texts, labels, hypothesis_template=template, multi_label=True, batch_size=batch_size)
        return np.array([[each["scores"][each["labels"].index(label)] for label in labels] for each in results])

    # A batch of one review's pairs has next to no padding.
    return Side(scores, (len(labels), max(1, len(labels) // 3), max(1, len(labels) // 9)))


def reference(features: Sequence[Feature], timing: bool) -> Side:
    """Timed as the product runs it. Its best threshold needs every score, so those are taken in half precision."""
    scorer = load_scorer(ScorerChoice("reference"))
    if timing:
        return _side_of(scorer, features)
    return Side(lambda reviews, _: scorer.scores(scorer.read(reviews.texts), features, rough=True))


def setfit(features: Sequence[Feature], timing: bool) -> Side:
    """SetFit's zero-shot recipe: train on templated sentences. One more class stands for no complaint."""
    from setfit import SetFitModel, Trainer, TrainingArguments, get_templated_dataset

    labels = [f"a complaint about {feature.name}: {feature.definition}" for feature in features] + ["praise"]
    model = SetFitModel.from_pretrained(str(model_folder(SETFIT_MODEL)))
    examples = get_templated_dataset(candidate_labels=labels, sample_size=8, template="This review is {}")
    if timing:  # the weights do not change the speed
        model.model_head.fit(model.encode(list(examples["text"])), list(examples["label"]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            settings = TrainingArguments(scratch, max_steps=_SETFIT_STEPS, save_strategy="no", report_to="none")
            Trainer(model=model, args=settings, train_dataset=examples).train()

    def scores(reviews: ReviewSet, batch_size: int) -> np.ndarray:
        return model.predict_proba(reviews.texts, batch_size=batch_size, as_numpy=True)[:, :-1]

    return Side(scores, (32, 8, 16, 64))


def ours(features: Sequence[Feature], timing: bool, model: str | None = None) -> Side:
    return _side_of(load_scorer(ScorerChoice(model=model)), features)


def _side_of(scorer: Scorer, features: Sequence[Feature]) -> Side:
    columns = {feature.name: column for column, feature in enumerate(features)}

    def scores(reviews: ReviewSet, _: int) -> np.ndarray:
        found = np.zeros((len(reviews.texts), len(features)))
        for start in range(0, len(found), _READ_AT_ONCE):
            part = slice(start, start + _READ_AT_ONCE)
            findings = scorer.judge(scorer.read(reviews.texts[part]), reviews.ratings[part], features)
            for row, finding in enumerate(findings, start):
                found[row, [columns[complaint.feature] for complaint in finding.complaints]] = 1
        return found

    return Side(scores, threshold=0.5)


SIDES = {"BART pipeline": bart_pipeline, "reference": reference, "SetFit": setfit, "default": ours}


def best_tally(scores: np.ndarray, reviews: ReviewSet, threshold: float | None) -> Tally:
    def tally(bar: float) -> Tally:
        named = [[reviews.features[at].name for at in np.flatnonzero(row >= bar)] for row in scores]
        findings = [Finding(tuple(Complaint(name, 1, 0, 0) for name in names), True) for names in named]
        return evaluate(findings, reviews.truths).overall

    bars = np.quantile(scores, np.linspace(0.5, 1, 200)) if threshold is None else [threshold]
    return max(map(tally, bars), key=lambda each: each.f1)
