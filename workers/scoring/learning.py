"""Learns from examples, and measures the result on examples that were held back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from models.records import Example, Feature, Learner
from workers.scoring.embedding_scorer import EmbeddingScorer
from workers.scoring.evaluation import Tally, Truth, evaluate
from workers.scoring.fitting import Read, Teacher, fit_lessons
from workers.scoring.synthetic.corpus import read_corpus
from workers.scoring.synthetic.reviews import Composer

FEWEST_EXAMPLES = 4
MOST_EXAMPLES = 5_000
# More folds measure a few examples more truly, where each fit is quick.
_FOLDS, _FOLDS_IF_QUICK, _QUICK_EXAMPLES = 3, 12, 300
_FEWEST_OTHERS = 400


@dataclass(frozen=True)
class Learned:
    features: list[Feature]  # with their new lessons, if those are no worse
    before: Tally
    after: Tally  # each example was held back in turn
    is_no_worse: bool

    @property
    def summary(self) -> str:
        return (
            f"on examples held back, it missed {self.after.missed:,} and wrongly found {self.after.extra:,}, "
            f"against {self.before.missed:,} and {self.before.extra:,} before"
        )


def learn(
    scorer: EmbeddingScorer,
    features: Sequence[Feature],
    examples: Sequence[Example],
    others: Read,
    learner: Learner,
    already_learned: int = 0,
) -> Learned:
    """`features` may hold lessons from the first few examples. On those, the zero-shot rule is the one to beat."""
    taught = Read(examples, scorer.read([each.text for each in examples]))
    others = _topped_up(scorer, others)
    teach = _teaching(learner, features)
    is_new = np.arange(len(examples)) >= already_learned
    earlier, later = taught.only(~is_new), taught.only(is_new)
    before = scorer.judge(earlier.readings, earlier.ratings, [replace(each, lesson=b"") for each in features])
    before += scorer.judge(later.readings, later.ratings, features)
    # Copies of one text are held back together.
    numbers = {text: number for number, text in enumerate(dict.fromkeys(each.text for each in examples))}
    is_quick = learner is Learner.HEAD and len(examples) <= _QUICK_EXAMPLES
    folds = np.array([numbers[each.text] % (_FOLDS_IF_QUICK if is_quick else _FOLDS) for each in examples])
    held_back = {}
    for fold in set(folds.tolist()):
        held, rest = taught.only(folds == fold), taught.only(folds != fold)
        lessons = fit_lessons(scorer, features, rest, others, teach(rest.examples))
        held_back[fold] = iter(scorer.judge(held.readings, held.ratings, lessons))
    after = [next(held_back[fold]) for fold in folds.tolist()]

    truths = [truth_of(example, features) for example in examples]
    tallies = [[evaluate(each[at:], truths[at:]).overall for each in (before, after)] for at in (0, already_learned)]
    is_no_worse = all((new.f1, -new.extra) >= (old.f1, -old.extra) for old, new in tallies)
    lessons = fit_lessons(scorer, features, taught, others, teach(examples)) if is_no_worse else list(features)
    return Learned(lessons, tallies[0][0], tallies[0][1], is_no_worse)


def truth_of(example: Example, features: Sequence[Feature]) -> Truth:
    unjudged = [feature.name for feature in features if feature.name not in example.verdicts]
    return Truth([name for name, complains in example.verdicts.items() if complains], unjudged)


def _topped_up(scorer: EmbeddingScorer, others: Read) -> Read:
    """Synthetic reviews stand in where there are few unlabelled ones."""
    composer = Composer(read_corpus(), seed=2)
    texts = [composer.review().text for _ in range(_FEWEST_OTHERS - len(others.examples))]
    return Read(
        [*others.examples, *(Example(text, None, {}) for text in texts)], [*others.readings, *scorer.read(texts)]
    )


def _teaching(learner: Learner, features: Sequence[Feature]) -> Callable[[Sequence[Example]], Teacher | None]:
    if learner is not Learner.TARS:
        return lambda _: None
    from workers.scoring.tars import tars_teacher

    return lambda examples: tars_teacher(features, examples)
