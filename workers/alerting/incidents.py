"""Follows each feature, and gathers its spikes into incidents. The live system and `replay` both call `advance`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID, uuid4

import numpy as np

from models.records import ALL_COMPLAINTS, CATCH_ALLS
from workers.alerting.endings import end_if_over
from workers.alerting.history import History
from workers.alerting.periods import DAY, FOREVER, Events
from workers.alerting.rises import earliest, first_rise, further_rise, rise_after_closing, stands_out_since
from workers.alerting.series import Explained, Series
from workers.alerting.spikes import Ending, Spike, complaints_in

_SHARED_REVIEWS = 1 / 3
_MISSED_PER_COMPLAINT = 2  # an outage also draws reviews that name no feature, or the wrong one
_NAMING_SECONDS = DAY // 2  # a feature that rises this soon after a page for "all complaints" is its cause
_REVIEWS_REMEMBERED = 200


@dataclass(eq=False)
class Incident:
    spikes: list[Spike]
    id: UUID = field(default_factory=uuid4)

    @property
    def found_at(self) -> int:
        return self.spikes[0].found_at

    @property
    def closed_at(self) -> int | None:
        return next((spike.closed_at for spike in self.spikes if spike.closed_at), None)

    @property
    def last_spike(self) -> Spike:
        """The incident is over when this one is."""
        return max(self.spikes, key=lambda spike: spike.end)


def advance(
    history: History, known: Sequence[Incident], since: int, now: int, false_pages_per_month: float
) -> list[Incident]:
    """The known incidents, brought up to date, and then the new ones."""
    incidents = list(known)
    known_spikes = [spike for incident in known for spike in incident.spikes]
    # An incident that was announced as over stays over, whatever late reviews show.
    joinable = [incident for incident in known if incident.last_spike.ended_at is None]
    for spike in known_spikes:
        if spike.feature not in history.features and spike.ended_at is None:
            spike.ended_at, spike.ending = now, Ending.SUPERSEDED
    found: list[Spike] = []
    for feature in history.features:  # the catch-alls come last
        earlier = [spike for spike in known_spikes if spike.feature == feature]
        series = _series(history, feature, [*known_spikes, *found])
        found += follow(series, earlier, since, now, false_pages_per_month)
    for spike in sorted(found, key=lambda each: (each.found_at, each.feature in CATCH_ALLS)):
        if home := next((each for each in known if any(map(spike.leads_into, each.spikes))), None):
            home.spikes.append(spike)
        elif home := next((each for each in reversed(joinable) if _belongs(history, spike, each)), None):
            spike.closed_at = home.closed_at and max(home.closed_at, spike.found_at)
            home.spikes.append(spike)
        elif home := next((each for each in reversed(known) if _has_moved(history, spike, each)), None):
            spike.closed_at = spike.found_at if home.closed_at or home not in joinable else None
            home.spikes.append(spike)
        else:
            incidents.append(Incident([spike]))
            joinable.append(incidents[-1])
    return incidents


def follow(series: Series, known: Sequence[Spike], since: int, now: int, false_pages_per_month: float) -> list[Spike]:
    """Judge each complaint written after `since` as of its own time. Ends known spikes, and gives the new ones."""
    spikes = sorted(known, key=lambda each: each.found_at)
    position = 0
    while True:
        current = spikes[position] if position < len(spikes) else None
        before = spikes[:position]
        # Late reviews can reveal a spike between two known ones.
        start, end = max([since, *(each.end for each in before)]), current.onset - 1 if current else now
        if found := first_rise(series, start, end, before, false_pages_per_month):
            spikes.insert(position, current := found)
        if current is None:
            return [spike for spike in spikes if spike not in known]
        position += 1
        if current.ended_at is None:
            later = spikes[position] if position < len(spikes) else None
            end_if_over(series, current, before, now)
            if later and current.end >= later.onset:
                current.ended_at, current.ending = later.onset, Ending.OVERTAKEN
            elif further := earliest(
                [
                    further_rise(series, current, since, now, false_pages_per_month),
                    rise_after_closing(series, current, before, since, now, false_pages_per_month),
                ]
            ):
                current.ended_at, current.ending = further.found_at, Ending.OVERTAKEN
                spikes.insert(position, further)


def has_spiked_since(
    history: History, incident: Incident, incidents: Sequence[Incident], start: int, false_pages_per_month: float
) -> bool:
    """Whether what was written from `start` on is enough for a page, whatever came before."""
    every = [spike for each in incidents for spike in each.spikes]
    for spike in incident.spikes:
        if spike.feature in history.features:
            before = [each for each in every if each.feature == spike.feature and each.found_at < spike.found_at]
            series = _series(history, spike.feature, every)
            if spike.found_at > start or stands_out_since(series, spike, before, start, false_pages_per_month):
                return True
    return False


def remember_reviews(history: History, incident: Incident) -> None:
    """So that they do not page again if a correction, or a new definition, moves them to another feature."""
    for spike in incident.spikes:
        if spike.feature in history.features:
            held = history.ids[complaints_in(Series(history, spike.feature), spike, FOREVER).review]
            known = dict.fromkeys([*spike.review_ids, *held[:_REVIEWS_REMEMBERED].tolist()])
            spike.review_ids = list(known)[:_REVIEWS_REMEMBERED]


def _series(history: History, feature: str, spikes: Sequence[Spike]) -> Series:
    """A catch-all is judged on what other spikes do not account for, so it neither repeats them nor hides in them."""
    if feature not in CATCH_ALLS:
        return Series(history, feature)
    others = [
        each for each in spikes if each.feature in history.features and each.feature not in (feature, ALL_COMPLAINTS)
    ]
    weight = _MISSED_PER_COMPLAINT + (feature == ALL_COMPLAINTS)
    complaints = [complaints_in(Series(history, each.feature), each, FOREVER).at for each in others]
    return Series(
        history,
        feature,
        [Explained(s.found_at, s.end, Events(np.repeat(at, weight))) for s, at in zip(others, complaints, strict=True)],
    )


def _going_on(spike: Spike, incident: Incident) -> list[Spike]:
    """Those of the incident's spikes that this one may be part of. A further rise is none, and pages again."""
    # Complaints that arrive out of order can put a spike a little before the incident that it is part of.
    going_on = [each for each in incident.spikes if each.onset - DAY <= spike.found_at <= each.end]
    return [] if any(each.feature == spike.feature for each in going_on) else going_on


def _has_moved(history: History, spike: Spike, incident: Incident) -> bool:
    """Whether the spike rests on reviews that the incident held, and that have since been relabelled."""
    moved: set[int] = set()
    for each in _going_on(spike, incident):
        still = (
            history.ids[history.complaints[each.feature].review].tolist() if each.feature in history.features else ()
        )
        moved |= set(each.review_ids).difference(still)
    if not moved:
        return False
    mine = history.ids[complaints_in(Series(history, spike.feature), spike, spike.found_at).review]
    return bool(np.isin(mine, list(moved)).mean() >= _SHARED_REVIEWS)


def _belongs(history: History, spike: Spike, incident: Incident) -> bool:
    if not (going_on := _going_on(spike, incident)):
        return False
    if any(each.ending == Ending.SUPERSEDED for each in going_on):
        return True  # the same complaints, under a new label set
    named_by = min(incident.found_at + _NAMING_SECONDS, incident.closed_at or FOREVER)
    if incident.spikes[0].feature in CATCH_ALLS and spike.onset <= named_by:
        return True
    if spike.feature in CATCH_ALLS:
        # It was judged without the complaints of the spikes found before it. Late reviews can put it before one.
        going_on = [each for each in going_on if each.found_at > spike.found_at]
    named = [each.feature for each in going_on if each.feature != ALL_COMPLAINTS and each.feature in history.features]
    if not named:
        return False
    mine = complaints_in(Series(history, spike.feature), spike, spike.found_at).review
    theirs = np.concatenate([history.complaints[feature].review for feature in named])
    return bool(np.isin(mine, theirs).mean() >= _SHARED_REVIEWS)
