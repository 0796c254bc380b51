from collections.abc import Callable, Sequence
from pathlib import Path

from gripewatch.console import say
from models.records import Feature, Learner, Review
from workers.scoring.scorer import Scorer

Teach = Callable[[Scorer, Sequence[Review]], Sequence[Feature]]


def teaching(examples: Path | None, features: Sequence[Feature], learner: Learner) -> Teach:
    """Checks `--examples` before any model loads. Given the scorer and some reviews, it gives the features to use."""
    if examples is None:
        return lambda scorer, reviews: features
    from gripewatch.operations.examples import learn_from, read_examples

    known = read_examples(examples, features)

    def teach(scorer: Scorer, reviews: Sequence[Review]) -> Sequence[Feature]:
        taught, outcome = learn_from(scorer, features, known, learner, reviews)
        say(outcome)
        return taught

    return teach
