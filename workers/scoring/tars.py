"""TARS (Halder et al. 2020): one yes/no model over (feature, text) pairs, tuned on a few examples."""

import random
from collections.abc import Sequence
from typing import cast

from models.records import Example, Feature, ScorerChoice
from workers.scoring.fitting import Teacher
from workers.scoring.loading import load_scorer
from workers.scoring.reference_scorer import ReferenceScorer
from workers.scoring.synthetic.corpus import ANY_APP, read_corpus

TEACHER_MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
_REHEARSED = 16
_MOST_AGAINST = 4  # for each example, or the pairs of a large label set would be nearly all "no"


def tune_on(scorer: ReferenceScorer, features: Sequence[Feature], examples: Sequence[Example]) -> None:
    chance = random.Random(0)
    verdicts = []
    for example in examples:
        about = [(feature, True) for feature in features if example.verdicts.get(feature.name)]
        against = [(feature, False) for feature in features if example.verdicts.get(feature.name) is False]
        verdicts.append(about + chance.sample(against, min(len(against), _MOST_AGAINST)))
    # Synthetic complaints about other apps' features keep it reading the feature, and not only the text.
    texts = [example.text for example in examples]
    taught = [feature for feature in features if any(feature.name in each.verdicts for each in examples)]
    topics = [
        each for each in read_corpus().topics if each.kind != ANY_APP and any(s.complains for s in each.sentences)
    ]
    for topic in chance.sample(topics, _REHEARSED):
        texts.append(chance.choice([each.text for each in topic.sentences if each.complains]))
        verdicts.append([(Feature(topic.names[0], topic.definitions[0]), True), (chance.choice(taught), False)])
    scorer.tune(scorer.read(texts), verdicts)


def tars_teacher(features: Sequence[Feature], examples: Sequence[Example]) -> Teacher:
    scorer = cast(ReferenceScorer, load_scorer(ScorerChoice("reference", TEACHER_MODEL)))
    tune_on(scorer, features, examples)
    readings: dict[str, bytes] = {}

    def teacher(feature: Feature, texts: Sequence[str]) -> list[float]:
        unread = [text for text in texts if text not in readings]
        readings.update(zip(unread, scorer.read(unread), strict=True))
        chances: list[float] = scorer.scores([readings[text] for text in texts], [feature], rough=True)[:, 0].tolist()
        return chances

    return teacher
