"""The plain values that the stages hand to each other."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

DEFAULT_FALSE_PAGES_PER_MONTH = 0.5
BASELINE = 28 * 86400  # the seconds that the detector compares with
SHORTEST_BASELINE = 2 * 86400
FEWEST_DAYS_KEPT = 64  # how far back the detector reads
MOST_DAYS_KEPT = 36_500
LIVE_AGE = timedelta(hours=72)  # a younger review is scored first, and can page
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")  # Postgres and tokenizers refuse a NUL, and half a surrogate pair

# The detector watches these two beside an app's own features.
NO_FEATURE = "(no feature)"
ALL_COMPLAINTS = "(all complaints)"
CATCH_ALLS = (NO_FEATURE, ALL_COMPLAINTS)


class Severity(StrEnum):
    PAGE = "page"  # incidents
    WARNING = "warning"  # monitoring alerts
    INFO = "info"  # what should wake nobody


class SourceName(StrEnum):
    PUSHED = "pushed"
    GOOGLE_PLAY = "google-play"
    APP_STORE = "app-store"
    STEAM = "steam"


class Intent(StrEnum):
    BUG = "bug"
    FEATURE_REQUEST = "feature request"
    PRAISE = "praise"
    QUESTION = "question"
    OTHER = "other"


class Learner(StrEnum):
    HEAD = "head"  # fits the fast scorer to the examples
    TARS = "tars"  # tunes an entailment model on them, which then teaches the fast scorer too
    NONE = "none"


@dataclass(slots=True)
class Review:
    """One person's text, with stars and times. Build it with `producers.records.review_from`."""

    text: str  # the title, a line break and the body; empty for stars alone
    id: str | None = None
    created_at: datetime | None = None  # always has an offset
    updated_at: datetime | None = None
    rating: int | None = None
    version: str | None = None
    language: str | None = None
    country: str | None = None
    date_only: bool = False  # the time of day is unknown, and stands as midnight
    zone_assumed: bool = False  # the time came with no offset, and nobody gave one


@dataclass(frozen=True, slots=True)
class Feature:
    name: str
    definition: str
    lesson: bytes = b""  # what the default scorer has learned of it from examples


@dataclass(frozen=True, slots=True)
class Complaint:
    feature: str
    score: float
    start: int  # the passage of the review's text that complains
    end: int


@dataclass(frozen=True, slots=True)
class Finding:
    """What a scorer makes of one review."""

    complaints: tuple[Complaint, ...]  # strongest first
    complains: bool  # true too when no feature fits
    language: str | None = None


@dataclass(frozen=True, slots=True)
class Example:
    """A review that a person has judged: whether it complains about each of some features."""

    text: str
    rating: int | None
    verdicts: Mapping[str, bool]


@dataclass(frozen=True, slots=True)
class ScorerChoice:
    name: str = "default"
    model: str | None = None  # a name on the Hugging Face hub, or a folder
    template: str | None = None  # the reference scorer's hypothesis, with {name} and {definition}
    single_label: bool = False  # at most one complaint for each review
