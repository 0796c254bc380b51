"""Gathers spikes into incidents. The live system and `replay` both call `advance`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID, uuid4

import numpy as np

from models.records import CATCH_ALLS
from workers.alerting.history import History
from workers.alerting.periods import DAY
from workers.alerting.series import Series
from workers.alerting.spikes import Ending, Spike, complaints_in, follow

_SHARED_REVIEWS = 1 / 3
_NAMING_SECONDS = DAY // 2  # a feature that rises this soon after a page for "all complaints" is its cause


@dataclass(eq=False)
class Incident:
    spikes: list[Spike]
    id: UUID = field(default_factory=uuid4)

    @property
    def found_at(self) -> int:
        return self.spikes[0].found_at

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
    found = []
    for feature in history.features:
        earlier = [spike for spike in known_spikes if spike.feature == feature]
        found += follow(Series(history, feature), earlier, since, now, false_pages_per_month)
    for spike in sorted(found, key=lambda each: (each.found_at, each.feature in CATCH_ALLS)):
        if home := next((each for each in reversed(joinable) if _belongs(history, spike, each)), None):
            home.spikes.append(spike)
        else:
            incidents.append(Incident([spike]))
            joinable.append(incidents[-1])
    return incidents


def _belongs(history: History, spike: Spike, incident: Incident) -> bool:
    # Complaints that arrive out of order can put a spike a little before the incident that it is part of.
    going_on = [each for each in incident.spikes if each.onset - DAY <= spike.found_at <= each.end]
    if not going_on or any(each.feature == spike.feature for each in going_on):
        return False  # a further rise pages again
    if spike.feature in CATCH_ALLS:
        return True
    named = [each for each in going_on if each.feature not in CATCH_ALLS and each.feature in history.features]
    if not named:
        return spike.onset <= incident.found_at + _NAMING_SECONDS
    mine = complaints_in(Series(history, spike.feature), spike, spike.found_at).review
    theirs = np.concatenate([history.complaints[each.feature].review for each in named])
    return bool(np.isin(mine, theirs).mean() >= _SHARED_REVIEWS)
