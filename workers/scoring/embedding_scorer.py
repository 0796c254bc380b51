"""The default scorer: which feature is a passage about, and does it complain?"""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from models.records import Complaint, Feature, Finding
from workers.scoring.encoder import Encoder, Vectors, unit
from workers.scoring.language import detect_language
from workers.scoring.passages import printable, split_passages

_STARS = {1: 2.0, 2: 2.0, 3: 1.0, 4: -0.5, 5: -2.0}


class EmbeddingScorer:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._feature_vectors = lru_cache(maxsize=64)(self._embed_features)
        lines = (Path(__file__).parent / "synthetic" / "remarks.txt").read_text().splitlines()
        remarks = [(text, line[0] == "-") for line in lines if line[0] != "#" for text in line[2:].split(" | ")]
        vectors = unit(encoder.encode([[text] for text, _ in remarks]))
        complains = np.array([label for _, label in remarks])
        self._tone = np.linalg.solve(vectors.T @ vectors + np.eye(vectors.shape[1]), vectors.T @ (complains * 8 - 4))
        self._row = np.dtype([("language", "S3"), ("span", "<u4", 2), ("vector", "<f2", vectors.shape[1])])

    def read(self, texts: Sequence[str]) -> list[bytes]:
        spans = [split_passages(text) for text in texts]
        passages = [[printable(text[a:b]) for a, b in own] for text, own in zip(texts, spans, strict=True)]
        rows = np.zeros(sum(map(len, spans)), self._row)
        rows["vector"] = unit(self._encoder.encode(passages))
        rows["span"] = [span for own in spans for span in own]
        rows["language"] = np.repeat([detect_language(text) or "" for text in texts], list(map(len, spans)))
        return [part.tobytes() for part in np.split(rows, np.cumsum(list(map(len, spans)))[:-1])]

    def judge(
        self, readings: Sequence[bytes], ratings: Sequence[int | None], features: Sequence[Feature]
    ) -> list[Finding]:
        targets = self._feature_vectors(tuple(features))
        findings = []
        for reading, rating in zip(readings, ratings, strict=True):
            rows = np.frombuffer(reading, self._row)
            vectors = rows["vector"].astype(np.float32)
            tones = vectors @ self._tone
            complains = bool((tones.max() + tones.mean()) / 2 + _STARS.get(rating or 0, 0) > 0)
            likeness = vectors @ targets.T
            fit = (likeness.max(axis=0) + unit(vectors.sum(axis=0)) @ targets.T) / 2
            chosen = np.flatnonzero((fit > max(0.24, fit.max() - 0.04)) & complains)
            complaints = tuple(
                Complaint(features[at].name, float(fit[at]), *rows["span"][likeness[:, at].argmax()].tolist())
                for at in sorted(chosen.tolist(), key=lambda at: -fit[at])
            )
            findings.append(Finding(complaints, complains, rows["language"][0].decode() or None))
        return findings

    def _embed_features(self, features: tuple[Feature, ...]) -> Vectors:
        wordings = [[f"{feature.name}: {feature.definition}", feature.name] for feature in features]
        return unit(unit(self._encoder.encode(wordings)).reshape(len(features), 2, -1).sum(axis=1))
