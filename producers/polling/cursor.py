"""All that a poll remembers. It is stored as JSON, in the transaction that stores its reviews."""

from datetime import datetime, timedelta
from enum import StrEnum

from pydantic import BaseModel, Field

from models.periods import Period, between


class PollState(StrEnum):
    WAITING = "waiting"
    FRESH = "fresh"
    FAILED = "failed"
    DOUBTFUL = "doubtful"


class Depth(StrEnum):
    """How far down the list a walk goes, the most urgent first."""

    NEWEST = "newest"  # to the last review already seen
    OVERLAP = "overlap"  # over the last days, for late arrivals
    HISTORY = "history"  # the backfill; later, over the last weeks, for edits


class Trouble(BaseModel):
    state: PollState
    cause: str
    at: datetime
    count: int = 1  # in a row


class Walk(BaseModel):
    """One descent of a store's list from its newest review. It can stop after any page, and go on later."""

    started_at: datetime
    floor: datetime | None  # none goes as far as the store allows
    token: str | None = None
    reached: datetime | None = None  # everything from here to `started_at` has been read
    oldest: datetime | None = None
    pages_here: list[int] = Field(default_factory=list)  # checksums of the pages read since `reached` moved
    restarted: bool = False
    trouble: Trouble | None = None
    read_at: datetime | None = None
    retry_at: datetime | None = None


class Cursor(BaseModel):
    read: list[Period] = Field(default_factory=list)
    latest: list[datetime] = Field(default_factory=list)  # the times of the few newest reviews, newest first
    oldest: datetime | None = None
    backfilled: bool = False
    overlapped_at: datetime | None = None  # when the last overlap walk to end had started
    walks: dict[Depth, Walk] = Field(default_factory=dict)  # unfinished
    due: dict[Depth, datetime] = Field(default_factory=dict)  # when the next walk of each depth starts

    last_success: datetime | None = None  # of the newest page, as is `trouble`
    trouble: Trouble | None = None
    last_error: Trouble | None = None
    blank_reads: int = 0  # empty answers from an unreliable store that has yet to show a review
    delays: list[int] = Field(default_factory=list)  # in seconds, of the last reviews to appear
    hold: timedelta = timedelta()

    def gaps(self) -> list[Period]:
        return between(self.read)

    def open_gaps(self) -> list[Period]:
        """Those that the store may yet fill, since no overlap walk has tried."""
        return [gap for gap in self.gaps() if self.overlapped_at is None or gap[0] >= self.overlapped_at]

    def delay(self) -> timedelta | None:
        """Nine in ten reviews appear within this time of being written."""
        return timedelta(seconds=sorted(self.delays)[len(self.delays) * 9 // 10]) if self.delays else None

    def lateness(self) -> timedelta:
        return max(self.hold, self.delay() or timedelta())

    def settled_until(self) -> datetime | None:
        if self.last_success is None:
            return None
        return min([self.last_success, *(start for start, _ in self.open_gaps())]) - self.lateness()
