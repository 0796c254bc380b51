"""The small linear parts on top of an encoder, fitted to it on the synthetic corpus. No real review is involved."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np

from models.records import Feature
from workers.scoring.encoder import Encoder, Vectors, unit
from workers.scoring.passages import printable
from workers.scoring.synthetic.corpus import read_corpus
from workers.scoring.synthetic.reviews import Composer

HEADS_FILE = "heads.npz"

_SYNTHETIC_REVIEWS = 3_000
_CENTRE_SHARE = 0.75
_TYPICAL_SHARE = 0.5
_PENALTY = 1 / 3_000
_NEWTON_STEPS = 12


@dataclass(frozen=True, slots=True)
class Heads:
    """The first four are logistic regressions: weights, then the intercept."""

    complains: Vectors
    malfunction: Vectors
    vague: Vectors  # names no feature, as "terrible app" does
    broad: Vectors  # of a feature: whether it takes in every malfunction, as "bugs" does
    centre: Vectors  # what all features have in common
    typical: Vectors  # what all complaints have in common, which would favour a feature such as "crashes"
    background: Vectors  # the mean centred feature of many other apps
    spread: Vectors  # the standard deviation of a review's likeness to those, which makes models comparable

    def centred(self, passages: Vectors) -> Vectors:
        return unit(passages - self.centre) - self.typical

    def directions(self, features: Vectors) -> Vectors:
        """Multiplied by a centred passage, these give its likeness in standard deviations above the background."""
        directions: Vectors = (unit(features - self.centre) - self.background) / self.spread
        return directions

    def save(self, folder: Path) -> None:
        np.savez(folder / HEADS_FILE, **asdict(self))

    @classmethod
    def load(cls, folder: Path) -> Self:
        with np.load(folder / HEADS_FILE) as arrays:
            return cls(**arrays)


def logits(head: Vectors, vectors: Vectors) -> Vectors:
    # Unlike a BLAS product, einsum adds up each row in an order that the other rows cannot change.
    result: Vectors = np.einsum("rd,d->r", vectors, head[:-1]) + head[-1]
    return result


def embed_features(encoder: Encoder, features: Sequence[Feature]) -> Vectors:
    """The name is added on its own too, or a long definition would drown it."""
    wordings = [text for feature in features for text in (f"{feature.name}: {feature.definition}", feature.name)]
    vectors = encoder.encode([printable(text) for text in wordings])
    return unit(vectors[::2] + vectors[1::2])


def fit_heads(encoder: Encoder) -> Heads:
    corpus = read_corpus()
    composer = Composer(corpus, seed=1)
    reviews = [composer.review() for _ in range(_SYNTHETIC_REVIEWS)]
    vectors = encoder.encode([review.text for review in reviews])

    topics = [*corpus.topics, corpus.broad]
    wordings = [(topic, Feature(name, text)) for topic in topics for name in topic.names for text in topic.definitions]
    features = embed_features(encoder, [feature for _, feature in wordings])
    others = unit(np.array([features[[own is topic for own, _ in wordings]].mean(axis=0) for topic in topics]))
    centre = _CENTRE_SHARE * others.mean(axis=0)
    others, centred = unit(others - centre), unit(vectors - centre)
    complaining = [review.complains for review in reviews]
    return Heads(
        complains=_regression(vectors, complaining),
        malfunction=_regression(vectors, [review.malfunction for review in reviews]),
        vague=_regression(vectors, [review.vague for review in reviews]),
        broad=_regression(features, [topic.broad for topic, _ in wordings]),
        centre=centre,
        typical=_TYPICAL_SHARE * centred[complaining].mean(axis=0),
        background=others.mean(axis=0),
        spread=(centred @ others.T).std(axis=1).mean(keepdims=True),
    )


def _regression(vectors: Vectors, truths: Sequence[bool]) -> Vectors:
    """Logistic, by Newton's method, with both classes given the same weight."""
    inputs = np.column_stack([vectors, np.ones(len(vectors))])
    labels = np.array(truths)
    shares = np.where(labels, 0.5 / labels.sum(), 0.5 / (~labels).sum())
    penalty = _PENALTY * vectors.var(axis=0).sum() * np.diag([*np.ones(vectors.shape[1]), 0])
    weights = np.zeros(inputs.shape[1])
    for _ in range(_NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-inputs @ weights))
        slope = inputs.T @ (shares * (chances - labels)) + penalty @ weights
        curvature = (inputs.T * shares * chances * (1 - chances)) @ inputs + penalty
        weights -= np.linalg.solve(curvature, slope)
    return weights.astype(np.float32)
