"""Finds features whose wordings are so alike that the scorer cannot keep their complaints apart."""

from collections.abc import Sequence

import numpy as np

from models.records import Feature
from workers.scoring.embedding_scorer import EmbeddingScorer
from workers.scoring.encoder import unit
from workers.scoring.heads import embed_features

_TOO_ALIKE = 0.73  # "login" and "sign-up" reach 0.70, and "speed" and "performance" 0.75
_MOST_NAMED = 10


def overlap_warnings(scorer: EmbeddingScorer, features: Sequence[Feature]) -> list[str]:
    """The most alike first."""
    vectors = unit(embed_features(scorer.encoder, features) - scorer.heads.centre)
    cosines = np.triu(vectors @ vectors.T, 1)
    pairs = sorted(np.argwhere(cosines > _TOO_ALIKE).tolist(), key=lambda pair: -cosines[*pair])
    return [
        f"{features[one].name!r} and {features[other].name!r} overlap: the same complaints will count for both, "
        "or be split between them. Merge them, or say how they differ."
        for one, other in pairs[:_MOST_NAMED]
    ]
