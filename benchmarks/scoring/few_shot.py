"""What eight examples of each feature add, on the other rows, beside SetFit trained on the same examples.

python -m benchmarks.scoring.few_shot [--set shops] [--draws 5] [--sides head SetFit tars "TARS itself"]
"""

import argparse
import contextlib
import sys
import tempfile
from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.scoring.data import DEFAULT_DATA, ReviewSet, read_set
from benchmarks.scoring.measures import seconds
from benchmarks.scoring.sides import SETFIT_MODEL, best_tally
from gripewatch.operations.examples import learn_from
from gripewatch.operations.scoring import chunk_size, findings_for
from models.records import Example, Learner, Review, ScorerChoice
from workers.scoring.evaluation import evaluate
from workers.scoring.hub import model_folder
from workers.scoring.loading import load_scorer
from workers.scoring.tars import TEACHER_MODEL

EACH = 8
SETFIT_STEPS = 60


def draw(data, names, seed):
    """Examples for the named features, which tell of those features alone; and the other rows."""
    chance, chosen = np.random.default_rng(seed), []
    for name in names:
        about = [at for at, truth in enumerate(data.truths) if name in truth.complaints and at not in chosen]
        chosen += chance.choice(about, min(EACH, len(about) // 2), replace=False).tolist()
    examples = [
        Example(
            data.texts[at],
            data.ratings[at],
            {each.name: each.name in names and each.name in data.truths[at].complaints for each in data.features},
        )
        for at in chosen
    ]
    rest = sorted(set(range(len(data.texts))) - set(chosen))
    texts, ratings, truths = ([column[at] for at in rest] for column in (data.texts, data.ratings, data.truths))
    return examples, ReviewSet(texts, ratings, data.features, truths)


class Fast:
    """The default scorer, with each text read once."""

    def __init__(self, data):
        self.scorer = load_scorer(ScorerChoice())
        self.readings = dict(zip(data.texts, self.scorer.read(data.texts), strict=True))

    def taught(self, examples, rest, learner):
        reviews = [Review(text, rating=rating) for text, rating in zip(rest.texts, rest.ratings, strict=True)]
        return learn_from(self.scorer, rest.features, examples, learner, reviews[: chunk_size("default")])[0]

    def f1(self, learner, examples, rest):
        features = self.taught(examples, rest, learner)
        findings = self.scorer.judge([self.readings[text] for text in rest.texts], rest.ratings, features)
        return evaluate(findings, rest.truths).overall.f1


def tars_itself(examples, rest):
    scorer = load_scorer(ScorerChoice("reference", TEACHER_MODEL))
    learn_from(scorer, rest.features, examples, Learner.TARS, [])
    return best_tally(scorer.scores(scorer.read(rest.texts), rest.features, rough=True), rest, 0.5).f1


def setfit(examples, rest):
    """At its best threshold on the judged rows. One text of praise keeps a class from having no negative."""
    import torch
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(str(model_folder(SETFIT_MODEL)), multi_target_strategy="one-vs-rest")
    labels = [[int(so) for so in each.verdicts.values()] for each in examples] + [[0] * len(rest.features)]
    known = Dataset.from_dict({"text": [*(each.text for each in examples), "Great app, love it."], "label": labels})
    # Frozen word vectors, 64 tokens and bfloat16 keep its training to minutes on a CPU.
    model.model_body[0].auto_model.get_input_embeddings().requires_grad_(False)
    with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(sys.stderr):
        settings = TrainingArguments(
            scratch, max_steps=SETFIT_STEPS, max_length=64, save_strategy="no", report_to="none"
        )
        with torch.autocast("cpu", cache_enabled=False):
            Trainer(model=model, args=settings, train_dataset=known).train()
    return best_tally(np.asarray(model.predict_proba(rest.texts, as_numpy=True)), rest, None).f1


def untaught_change(fast, data, seed):
    """Every other feature gets examples, and the rest are judged."""
    names = [feature.name for feature in data.features][seed % 2 :: 2]
    examples, rest = draw(data, names, seed)
    truths = [replace(t, complaints=set(t.complaints) - {*names}, unjudged={*t.unjudged, *names}) for t in rest.truths]
    judged = replace(rest, truths=truths)
    return fast.f1(Learner.HEAD, examples, judged) - fast.f1(Learner.NONE, examples, judged)


def speed_kept(fast, examples, rest):
    reviews, times = list(zip(rest.texts, rest.ratings, strict=True)), np.zeros(2)
    label_sets = rest.features, fast.taught(examples, rest, Learner.HEAD)
    for start in range(0, len(reviews), 500):
        times += [
            seconds(partial(findings_for, fast.scorer, reviews[start : start + 500], each)) for each in label_sets
        ]
    return times[0] / times[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", default="shops")
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument(
        "--sides", nargs="+", choices=["head", "tars", "TARS itself", "SetFit"], default=["head", "SetFit"]
    )
    options = parser.parse_args()
    data = read_set(DEFAULT_DATA / "labelled" / options.set)
    fast = Fast(data)
    draws = [draw(data, [feature.name for feature in data.features], seed) for seed in range(options.draws)]
    sides = {learner.value: partial(fast.f1, learner) for learner in Learner} | {
        "TARS itself": tars_itself,
        "SetFit": setfit,
    }
    for side in "none", *options.sides:
        scores = [sides[side](*each) for each in draws]
        print(f"{side}: mean F1 {np.mean(scores):.4f} ({', '.join(f'{each:.3f}' for each in scores)})", flush=True)
    if "head" in options.sides:
        worst = min(untaught_change(fast, data, seed) for seed in range(options.draws))
        print(f"Features with no examples: F1 changes by {worst:+.3f} at worst")
        print(f"Scoring afterwards keeps {speed_kept(fast, *draws[0]):.0%} of its speed")


if __name__ == "__main__":
    main()
