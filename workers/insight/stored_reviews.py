"""Draws samples of an app's stored reviews."""

from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, Text, and_, cast, false, func, or_, select, true
from sqlalchemy.orm import Session

from models.records import ALL_COMPLAINTS, BASELINE, CATCH_ALLS
from models.tables.apps import label_sets_in_use
from models.tables.incidents import StoredIncident
from models.tables.reviews import StoredReview
from models.tables.scores import Score, StoredComplaint
from workers.alerting.periods import moment
from workers.alerting.spikes import Spike
from workers.alerting.watch import known_incidents
from workers.insight.sampling import MOST_CHARACTERS

BASELINE_LENGTH = timedelta(seconds=BASELINE)

_MOST_TEXTS = 3000


def texts_where(session: Session, label_set_id: int, *conditions: ColumnElement[bool]) -> list[str]:
    """A random sample, the same each time. Every review with text has a score, whose index is by time."""
    chosen = select(Score.review_id).where(Score.label_set_id == label_set_id, *conditions)
    chosen = chosen.order_by(func.md5(cast(Score.review_id, Text))).limit(_MOST_TEXTS)
    texts = select(func.left(StoredReview.text, MOST_CHARACTERS)).where(StoredReview.id.in_(chosen))
    return list(session.scalars(texts.order_by(StoredReview.id)))


def written_between(start: datetime | None, end: datetime | None) -> ColumnElement[bool]:
    return and_(Score.counted_at >= start if start else true(), Score.counted_at < end if end else true())


def incident_and_baseline(session: Session, incident: StoredIncident) -> tuple[list[str], list[str]]:
    """The reviews that complain in it, and all those of the four weeks before but for earlier incidents'."""
    label_set_id = label_sets_in_use(session, incident.app_id)[0].id
    spikes = [Spike(**each) for each in incident.spikes]
    spikes = [each for each in spikes if each.feature not in CATCH_ALLS] or spikes
    onset = moment(min(each.onset for each in spikes))
    _, known = known_incidents(session, incident.app_id, onset - BASELINE_LENGTH)
    earlier = [spike for each in known for spike in each.spikes if moment(spike.onset) < onset]

    def complains_in(some: list[Spike]) -> ColumnElement[bool]:
        complaints = select(StoredComplaint.review_id).filter_by(label_set_id=label_set_id)
        return Score.review_id.in_(complaints.where(or_(false(), *map(_is_part_of, some))))

    before = written_between(onset - BASELINE_LENGTH, onset)
    return (
        texts_where(session, label_set_id, complains_in(spikes)),
        texts_where(session, label_set_id, before, ~complains_in([*spikes, *earlier])),
    )


def _is_part_of(spike: Spike) -> ColumnElement[bool]:
    is_part = StoredComplaint.counted_at >= moment(spike.onset)
    if spike.ended_at is not None:
        is_part &= StoredComplaint.counted_at < moment(spike.ended_at + 1)
    return is_part if spike.feature == ALL_COMPLAINTS else is_part & (StoredComplaint.feature == spike.feature)
