"""Sorts arriving sightings into new reviews, edits and reviews already known. It needs no database."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum

from producers.sightings import WIDEST_SHIFT, Sighting, same_by_id, same_content, same_moment

_SHIFT_SECONDS = WIDEST_SHIFT.total_seconds()


class Outcome(Enum):
    NEW = "new"
    EDITED = "edited"
    KNOWN = "known"


@dataclass(slots=True, eq=False)
class Entry:
    """One review: every sighting of it, the current one last."""

    sightings: list[Sighting]
    id: int | None = None  # none until it is stored
    changed: bool = False
    needs_scoring: bool = False
    merged_into: Entry | None = None


@dataclass
class Ledger:
    # Stored reviews that this file, request or poll has accounted for: its second "Good" is a second review.
    claimed: set[int] = field(default_factory=set)
    as_it_happens: bool = False  # a file, by contrast, may bring an edit years late
    entries: list[Entry] = field(default_factory=list)
    _by_id: defaultdict[str, list[Entry]] = field(default_factory=lambda: defaultdict(list))
    _by_content: defaultdict[tuple[int, datetime], list[Entry]] = field(default_factory=lambda: defaultdict(list))
    _by_period: defaultdict[tuple[int, float], list[Entry]] = field(default_factory=lambda: defaultdict(list))

    def load(self, stored: Iterable[Entry]) -> None:
        for entry in stored:
            self.entries.append(entry)
            for sighting in entry.sightings:
                if sighting.external_id:
                    self._by_id[sighting.external_id].append(entry)
                self._by_content[sighting.fingerprint, sighting.written_at].append(entry)
                self._by_period[sighting.fingerprint, _period(sighting)].append(entry)

    def record(self, sightings: Sequence[Sighting], pushed_source_id: int | None = None) -> list[Outcome]:
        """Sure matches go first, so that a loose one never takes another sighting's review."""
        sure = [self._match_surely(sighting, pushed_source_id) for sighting in sightings]
        return [
            outcome or self._match_loosely(sighting, pushed_source_id)
            for sighting, outcome in zip(sightings, sure, strict=True)
        ]

    def _match_surely(self, new: Sighting, pushed: int | None) -> Outcome | None:
        if entry := self._with_same_id(new):
            return self._add_by_id(entry, new, pushed)
        for entry in self._by_content.get((new.fingerprint, new.written_at), ()):
            if (twin := self._twin(entry, new, pushed)) and twin.written_at == new.written_at:
                return self._add_twin(entry, new, twin)
        return None

    def _match_loosely(self, new: Sighting, pushed: int | None) -> Outcome:
        if entry := self._with_same_id(new):  # an earlier row of this same call
            return self._add_by_id(entry, new, pushed)
        if found := self._nearest_twin(new, pushed):
            return self._add_twin(found[0], new, found[1])
        entry = Entry([new], changed=True, needs_scoring=True)
        self.entries.append(entry)
        if new.external_id:
            self._by_id[new.external_id].append(entry)
        return Outcome.NEW

    def _with_same_id(self, new: Sighting) -> Entry | None:
        for entry in self._by_id.get(new.external_id or "", ()):
            while entry.merged_into:
                entry = entry.merged_into
            if any(old.external_id == new.external_id and same_by_id(new, old) for old in entry.sightings):
                return entry
        return None

    def _twin(self, entry: Entry, new: Sighting, pushed: int | None) -> Sighting | None:
        """The sighting in a stored review that `new` repeats, going by content."""
        if entry.id in self.claimed or entry.merged_into:
            return None
        for old in entry.sightings:
            if old.route_id == new.route_id and old.lasting_id and new.lasting_id:
                return None  # the route itself tells them apart
        for old in entry.sightings:
            if old.source_id != new.source_id and pushed not in (old.source_id, new.source_id):
                continue
            on_time = old.written_at == new.written_at or (old.route_id != new.route_id and same_moment(new, old))
            if on_time and same_content(new, old):
                return old
        return None

    def _nearest_twin(self, new: Sighting, pushed: int | None) -> tuple[Entry, Sighting] | None:
        if not self._by_period:
            return None
        periods = (_period(new) + step for step in (-1, 0, 1))
        nearby = (entry for period in periods for entry in self._by_period.get((new.fingerprint, period), ()))
        twins = [(entry, twin) for entry in nearby if (twin := self._twin(entry, new, pushed))]
        return min(twins, key=lambda pair: abs(pair[1].written_at - new.written_at), default=None)

    def _add_twin(self, entry: Entry, new: Sighting, twin: Sighting) -> Outcome:
        self._claim(entry)
        if not _holds(entry, new):
            new.counted_at = twin.counted_at  # its own time may be in another zone
            entry.sightings.insert(0, new)
            entry.changed = True
            if new.external_id:
                self._by_id[new.external_id].append(entry)
        _fill_gaps(entry, new)
        return Outcome.KNOWN

    def _add_by_id(self, entry: Entry, new: Sighting, pushed: int | None) -> Outcome:
        self._claim(entry)
        if _holds(entry, new):
            _fill_gaps(entry, new)
            return Outcome.KNOWN
        for old in entry.sightings:
            if old.route_id != new.route_id and same_moment(new, old) and same_content(new, old):
                return self._add_twin(entry, new, old)
        current = entry.sightings[-1]
        # A poll that sees a review for the first time has not seen it change.
        saw_it_change = new.source_id == pushed or any(old.route_id == new.route_id for old in entry.sightings)
        if self.as_it_happens and saw_it_change and entry.id and new.written_at == current.written_at:
            new.counted_at = new.arrived_at  # an edit that tells no time of its own
        # Another route may have shown this edit first, under its own id.
        if found := self._nearest_twin(new, pushed):
            other = found[0]
            if not {each.route_id for each in other.sightings} & {each.route_id for each in entry.sightings}:
                other.merged_into = entry
                entry.sightings += other.sightings
        entry.sightings.append(new)
        entry.sightings.sort(key=lambda each: each.counted_at)
        entry.changed = entry.needs_scoring = True
        _fill_gaps(entry, current)
        latest = entry.sightings[-1]
        return Outcome.KNOWN if (latest.text, latest.rating) == (current.text, current.rating) else Outcome.EDITED

    def _claim(self, entry: Entry) -> None:
        if entry.id is not None:
            self.claimed.add(entry.id)


def _period(sighting: Sighting) -> float:
    return sighting.written_at.timestamp() // _SHIFT_SECONDS


def _holds(entry: Entry, new: Sighting) -> bool:
    return any(
        old.route_id == new.route_id and old.written_at == new.written_at and same_content(new, old)
        for old in entry.sightings
    )


def _fill_gaps(entry: Entry, other: Sighting) -> None:
    """One route knows the version, another the country."""
    current = entry.sightings[-1]
    for detail in ("version", "language", "country"):
        if getattr(current, detail) is None and getattr(other, detail) is not None:
            setattr(current, detail, getattr(other, detail))
            entry.changed = True
