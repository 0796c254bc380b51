"""Learns from a file of examples, with no servers."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gripewatch.operations.evaluating import read_labelled
from models.errors import BadInputError
from models.records import Example, Feature, Learner, Review
from workers.scoring.embedding_scorer import EmbeddingScorer
from workers.scoring.fitting import Read
from workers.scoring.learning import FEWEST_EXAMPLES, MOST_EXAMPLES, learn
from workers.scoring.scorer import Scorer


def read_examples(path: Path, features: Sequence[Feature]) -> list[Example]:
    """An example that does not list a feature is taken not to complain about it."""
    first_seen: dict[str, tuple[str, Example]] = {}
    for place, review, truth in read_labelled(path, None, features):
        if not review.text:
            raise BadInputError(f"{place}: text: is empty")
        verdicts = {each.name: each.name in truth.complaints for each in features if each.name not in truth.unjudged}
        key = " ".join(review.text.casefold().split())
        earlier_place, earlier = first_seen.get(key, (place, Example(review.text, review.rating, {})))
        if disputed := [name for name, so in verdicts.items() if earlier.verdicts.get(name, so) != so]:
            raise BadInputError(
                f"{place} contradicts {earlier_place}: the same text, and they differ on {disputed[0]!r}"
            )
        first_seen[key] = earlier_place, replace(earlier, verdicts={**earlier.verdicts, **verdicts})
    if len(first_seen) > MOST_EXAMPLES:
        raise BadInputError(f"{path}: holds more than the limit of {MOST_EXAMPLES:,} examples")
    return [example for _, example in first_seen.values()]


def learn_from(
    scorer: Scorer,
    features: Sequence[Feature],
    examples: Sequence[Example],
    learner: Learner,
    reviews: Sequence[Review],
) -> tuple[Sequence[Feature], str]:
    """The features to score with, and what happened. Only TARS looks at the unlabelled `reviews`."""
    if learner is Learner.NONE:
        return features, "The examples are not used, as the learner is `none`."
    # That the examples pass over a feature is no lesson about it: their author may not have looked for it.
    named = {name for each in examples for name, complains in each.verdicts.items() if complains}
    if not named:
        return features, "Nothing was learned: no example complains about a feature."
    examples = [replace(each, verdicts={k: so for k, so in each.verdicts.items() if k in named}) for each in examples]
    if not isinstance(scorer, EmbeddingScorer):
        from workers.scoring.reference_scorer import ReferenceScorer
        from workers.scoring.tars import tune_on

        assert isinstance(scorer, ReferenceScorer)
        tune_on(scorer, features, examples)
        return features, f"Tuned the entailment model on {len(examples):,} examples; `evaluate` can measure it."
    if len(examples) < FEWEST_EXAMPLES:
        return features, f"Too few examples to learn from: that takes {FEWEST_EXAMPLES}, not {len(examples)}."
    others = [Example(each.text, each.rating, {}) for each in reviews if each.text and learner is Learner.TARS]
    learned = learn(scorer, features, examples, Read(others, scorer.read([each.text for each in others])), learner)
    if not learned.is_no_worse:
        return features, f"What {len(examples):,} examples taught is not used: {learned.summary}."
    taught = sum(bool(each.lesson) for each in learned.features)
    return learned.features, f"Learned {taught} of the features from {len(examples):,} examples: {learned.summary}."
