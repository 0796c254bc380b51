"""An app's scored reviews as the detector sees them. The live system and `replay` both build one."""

import hashlib
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np

from models.records import ALL_COMPLAINTS
from workers.alerting.periods import DAY, FOREVER, Events, Flags, Floats, Ints, Periods

COPY_LENGTH = 80
_COPY_SECONDS = 7 * DAY


class Split(StrEnum):
    """The ways in which a spike may be confined."""

    SOURCE = "source"
    VERSION = "version"
    LANGUAGE = "language"


def copy_key(text: str) -> int:
    """Equal for copies of one long text. Zero for a short one, which many people write by themselves."""
    if len(text) <= COPY_LENGTH:
        return 0
    digest = hashlib.blake2b(" ".join(text.casefold().split()).encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


@dataclass(frozen=True)
class ReviewColumns:
    """Reviews with text that are scored or waiting to be."""

    id: Sequence[int]
    at: Sequence[int]
    scored: Sequence[bool]
    date_only: Sequence[bool]
    copy_key: Sequence[int]
    source: Sequence[str]
    version: Sequence[str | None]
    language: Sequence[str | None]


@dataclass(frozen=True)
class ComplaintColumns:
    review_id: Sequence[int]
    at: Sequence[int]
    feature: Sequence[str]
    score: Sequence[float]

    @classmethod
    def from_rows(cls, rows: Sequence[tuple[int, int, str, float]]) -> ComplaintColumns:
        return cls(*zip(*rows, strict=True)) if rows else cls([], [], [], [])


@dataclass(frozen=True)
class SourceState:
    coverage: Periods
    settled_until: int  # everything written before this has arrived


@dataclass(frozen=True)
class Complaints:
    """One feature's, oldest first."""

    at: Ints
    review: Ints  # positions in the history
    score: Floats

    def between(self, start: int, end: int) -> Complaints:
        return self.where(slice(*self.at.searchsorted([start, end], "right")))

    def where(self, keep: Flags | Ints | slice) -> Complaints:
        return Complaints(self.at[keep], self.review[keep], self.score[keep])


class History:
    def __init__(
        self,
        features: Sequence[str],
        reviews: ReviewColumns,
        complaints: ComplaintColumns,
        sources: Mapping[str, SourceState],
    ) -> None:
        self.features = [*features, ALL_COMPLAINTS]
        times = np.asarray(reviews.at, np.int64)
        order = np.argsort(times, kind="stable")
        scored = np.asarray(reviews.scored, bool)[order]
        self.names = {Split.SOURCE: list(sources)}
        self.names |= {split: _distinct(getattr(reviews, split)) for split in (Split.VERSION, Split.LANGUAGE)}
        codes = {split: _codes(getattr(reviews, split), self.names[split])[order] for split in Split}

        self.settled_until = [state.settled_until for state in sources.values()]
        self.known = [
            state.coverage.without(_around_unscored(times[order][mine], scored[mine]))
            for code, state in enumerate(sources.values())
            for mine in [codes[Split.SOURCE] == code]
        ]

        counted = scored & ~_copies(times[order], np.asarray(reviews.copy_key, np.int64)[order])
        self.at: Ints = times[order][counted]
        self.ids: Ints = np.asarray(reviews.id, np.int64)[order][counted]
        self.date_only: Flags = np.asarray(reviews.date_only, bool)[order][counted]
        self.codes = {split: values[counted] for split, values in codes.items()}
        self.complaints = self._by_feature(complaints)
        self._events: dict[tuple[int, Split | None, bool], Events] = {}

    def with_complaints(self, features: Sequence[str], complaints: ComplaintColumns) -> History:
        """The same reviews, as another label set finds them."""
        other = copy(self)
        other.features = [*features, ALL_COMPLAINTS]
        other.complaints = other._by_feature(complaints)
        return other

    @cached_property
    def splits(self) -> list[Split]:
        """Those that divide this app's reviews."""
        return [split for split, codes in self.codes.items() if len(codes) and codes.min() != codes.max()]

    def review_events(self, source: int, split: Split | None, timed_only: bool) -> Events:
        key = (source, split, timed_only and bool(self.date_only.any()))
        if key not in self._events:
            self._events[key] = self.events(self.at, np.arange(len(self.at)), *key)
        return self._events[key]

    def events(self, times: Ints, reviews: Ints, source: int, split: Split | None, timed_only: bool) -> Events:
        keep = self.codes[Split.SOURCE][reviews] == source
        if timed_only:
            keep &= ~self.date_only[reviews]
        return Events(times[keep], self.codes[split][reviews[keep]] if split else 0)

    def _by_feature(self, columns: ComplaintColumns) -> dict[str, Complaints]:
        by_id = np.argsort(self.ids)
        review_ids = np.asarray(columns.review_id, np.int64)
        counted = np.isin(review_ids, self.ids)
        every = Complaints(
            np.asarray(columns.at, np.int64)[counted],
            by_id[self.ids[by_id].searchsorted(review_ids[counted])],
            np.asarray(columns.score, np.float64)[counted],
        )
        order = np.lexsort((every.review, every.at))
        every, codes = every.where(order), _codes(columns.feature, self.features)[counted][order]
        firsts = np.sort(np.unique(every.review, return_index=True)[1])
        by_feature = {feature: every.where(codes == code) for code, feature in enumerate(self.features)}
        return by_feature | {ALL_COMPLAINTS: every.where(firsts)}


def _distinct(values: Sequence[str | None]) -> list[str]:
    return sorted(value for value in set(values) if value)


def _codes(values: Sequence[str | None], names: Sequence[str]) -> Ints:
    """Positions in `names`; -1 for an unknown value."""
    known: dict[str | None, int] = dict.fromkeys(set(values), -1) | {name: code for code, name in enumerate(names)}
    return np.fromiter(map(known.__getitem__, values), np.int64, len(values))


def _around_unscored(times: Ints, scored: Flags) -> list[tuple[int, int]]:
    """From the scored review before each run of unscored ones to the scored one after it."""
    edges = np.flatnonzero(np.diff(np.concatenate(([True], scored, [True]))))
    padded = np.concatenate(([0], times, [FOREVER]))
    return list(zip(padded[edges[::2]].tolist(), (padded[edges[1::2] + 1] - 1).tolist(), strict=True))


def _copies(times: Ints, keys: Ints) -> Flags:
    order = np.argsort(keys, kind="stable")
    copies = np.zeros(len(times), bool)
    copies[order[1:]] = (keys[order[1:]] != 0) & (np.diff(keys[order]) == 0) & (np.diff(times[order]) <= _COPY_SECONDS)
    return copies
