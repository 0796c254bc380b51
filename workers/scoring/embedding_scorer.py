"""The default scorer. It asks two things of each passage: which feature is it about, and does it complain?"""

from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from models.records import Complaint, Feature, Finding
from workers.scoring.decision import Rule, margins, mentioned, with_stars
from workers.scoring.encoder import Encoder, Vectors, unit
from workers.scoring.heads import Heads, embed_features, logits
from workers.scoring.language import detect_language
from workers.scoring.lessons import lesson_type, prior_logits, taught_margins
from workers.scoring.passages import printable, split_passages
from workers.scoring.readings import Rows, pack, quantise, row_type, unpack

_CACHED_LABEL_SETS = 2048  # a scorer takes every app in turn, so a smaller cache would never be hit
# "...but it never works" takes its subject from the rest of the review.
_OWN_SHARE_OF_VECTOR = 0.5
_OWN_SHARE_OF_TONE = 0.7


class _LabelSet(NamedTuple):
    vectors: Vectors  # whole numbers, a column for each feature
    scales: Vectors
    broad: NDArray[np.bool_]
    taught: list[int]  # the columns that have a lesson
    lessons: Rows

    def likeness(self, rows: Rows) -> Vectors:
        # Sums of these whole numbers are exact in float32, so the shape of the batch cannot change them.
        likeness: Vectors = (rows["vector"].astype(np.float32) @ self.vectors) * self.scales * rows["scale"][:, None]
        return likeness


class Passages(NamedTuple):
    """Some reviews' passages, set against a label set."""

    rows: Rows
    owners: NDArray[np.int64]
    starts: NDArray[np.int64]  # each review's first passage
    tones: Vectors  # stars included
    likeness: Vectors  # a column for each feature
    margins: Vectors  # the same; above zero is a complaint
    broad: NDArray[np.bool_]


class EmbeddingScorer:
    def __init__(self, encoder: Encoder, heads: Heads, single_label: bool = False) -> None:
        self.encoder = encoder
        self.heads = heads
        self._most_complaints = 1 if single_label else None
        self.rule = Rule()
        self._width = len(heads.centre)
        self._label_set = lru_cache(_CACHED_LABEL_SETS)(self._prepare)
        self._embed_features = lru_cache(_CACHED_LABEL_SETS)(partial(embed_features, encoder))

    def read(self, texts: Sequence[str]) -> list[bytes]:
        distinct = list(dict.fromkeys(texts))
        if not distinct:
            return []
        spans = [split_passages(text) for text in distinct]
        passages = [printable(text[start:end]) for text, own in zip(distinct, spans, strict=True) for start, end in own]
        counts = [len(own) for own in spans]
        vectors, tones = self._in_context(self.encoder.encode(passages), list(map(len, passages)), counts)

        rows = np.zeros(len(passages), row_type(self._width))
        rows["language"] = np.repeat([detect_language(text) or "" for text in distinct], counts)
        rows["span"] = [span for own in spans for span in own]
        rows["tone"] = tones
        rows["malfunction"] = logits(self.heads.malfunction, vectors)
        rows["vague"] = logits(self.heads.vague, vectors)
        rows["vector"], rows["scale"] = quantise(self.heads.centred(vectors))
        readings = dict(zip(distinct, pack(rows, counts), strict=True))
        return [readings[text] for text in texts]

    def judge(
        self, readings: Sequence[bytes], ratings: Sequence[int | None], features: Sequence[Feature]
    ) -> list[Finding]:
        if not readings:
            return []
        passages = self.weigh(readings, ratings, features)
        complaints = self._complaints(passages, features)
        unhappy = (np.maximum.reduceat(passages.tones, passages.starts) > 0).tolist()
        return [
            Finding(complaints.get(review, ()), review in complaints or unhappy[review], language.decode() or None)
            for review, language in enumerate(passages.rows["language"][passages.starts].tolist())
        ]

    def mentions(self, readings: Sequence[bytes], features: Sequence[Feature]) -> list[set[str]]:
        if not readings:
            return []
        rows, counts = unpack(readings, self._width)
        likeness = self._label_set(tuple(features)).likeness(rows)
        named = np.logical_or.reduceat(mentioned(self.rule, likeness, rows), np.cumsum(counts) - counts)
        return [{features[column].name for column in np.flatnonzero(row).tolist()} for row in named]

    def weigh(self, readings: Sequence[bytes], ratings: Sequence[int | None], features: Sequence[Feature]) -> Passages:
        rows, counts = unpack(readings, self._width)
        stars = np.repeat([rating or 0 for rating in ratings], counts)
        tones = with_stars(self.rule, rows["tone"].astype(np.float32), stars)
        labels = self._label_set(tuple(features))
        likeness = labels.likeness(rows)
        margin = margins(self.rule, likeness, tones, rows, labels.broad)
        if taught := labels.taught:
            prior = prior_logits(margin[:, taught], tones, rows, labels.broad[taught])
            margin[:, taught] = taught_margins(labels.lessons, prior, likeness[:, taught], tones, rows)
        owners = np.repeat(np.arange(len(counts)), counts)
        return Passages(rows, owners, np.cumsum(counts) - counts, tones, likeness, margin, labels.broad)

    def _in_context(self, vectors: Vectors, lengths: list[int], counts: list[int]) -> tuple[Vectors, Vectors]:
        """Each passage's vector and tone, blended with its review's, in which specific complaints weigh most."""
        starts = np.cumsum(counts) - counts

        def blended(values: Vectors, weights: Vectors, own_share: float) -> Vectors:
            means = np.add.reduceat(values * weights, starts) / np.add.reduceat(weights, starts)
            mixed: Vectors = own_share * values + (1 - own_share) * np.repeat(means, counts, axis=0)
            return mixed

        tones = logits(self.heads.complains, vectors)
        sizes = np.sqrt(np.array(lengths, np.float32) + 1)
        weights = sizes * (0.1 + _chance(tones)) * (0.2 + _chance(-logits(self.heads.vague, vectors)))
        return unit(blended(vectors, weights[:, None], _OWN_SHARE_OF_VECTOR)), blended(tones, sizes, _OWN_SHARE_OF_TONE)

    def _complaints(self, weighed: Passages, features: Sequence[Feature]) -> dict[int, tuple[Complaint, ...]]:
        rows, owners, likeness, margin = weighed.rows, weighed.owners, weighed.likeness, weighed.margins
        passages, columns = np.nonzero(margin > 0)
        scores = _chance(2 * margin[passages, columns])
        # Of the passages that complain about a feature, the one most like it is quoted.
        order = np.lexsort((-likeness[passages, columns], columns, owners[passages]))
        _, firsts = np.unique((owners[passages] * len(features) + columns)[order], return_index=True)
        kept = order[firsts]
        kept = kept[np.lexsort((-scores[kept], owners[passages[kept]]))]

        names = [features[column].name for column in columns[kept].tolist()]
        starts, ends = rows["span"][passages[kept]].T.tolist()
        found = tuple(map(Complaint, names, scores[kept].astype(float).round(4).tolist(), starts, ends))
        reviews, bounds = np.unique(owners[passages[kept]], return_index=True)
        return {
            review: found[start:end][: self._most_complaints]
            for review, (start, end) in zip(reviews.tolist(), pairwise([*bounds.tolist(), len(found)]), strict=True)
        }

    def _prepare(self, features: tuple[Feature, ...]) -> _LabelSet:
        vectors = self._embed_features(tuple(Feature(each.name, each.definition) for each in features))
        whole_numbers, scales = quantise(self.heads.directions(vectors))
        taught = [column for column, feature in enumerate(features) if feature.lesson]
        lessons = np.frombuffer(b"".join(feature.lesson for feature in features), lesson_type(self._width))
        broad = logits(self.heads.broad, vectors) > 0
        return _LabelSet(whole_numbers.T.astype(np.float32), scales, broad, taught, lessons)


def _chance(logit: Vectors) -> Vectors:
    return np.asarray(0.5 + 0.5 * np.tanh(logit / 2), np.float32)
