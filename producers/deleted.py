"""Keeps what was deleted from coming back with the next poll or import."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, fields, replace

from sqlalchemy import ARRAY, Text, any_, exists, literal, select
from sqlalchemy.orm import Session

from models.bulk import among
from models.errors import UnknownAppError
from models.records import SourceName
from models.tables.apps import App
from models.tables.retentions import Retention
from models.tables.reviews import DeletedSighting, Source
from producers.ledger import Entry
from producers.sightings import Sighting, forms_of, same_by_id, same_moment

_Mark = tuple[int, Sighting]  # a deleted review's number, and one of its sightings


def mark_as_deleted(session: Session, entry: Entry) -> None:
    for each in entry.sightings:
        mark = replace(each, text=" ".join(_digests(each.text)), version=None, language=None, country=None)
        session.add(DeletedSighting(review_id=entry.id, **asdict(mark)))


class Sieve:
    """Good for as long as the caller holds the app's intake lock."""

    def __init__(self, session: Session, app_id: int) -> None:
        standing = select(Retention.horizon, exists().where(DeletedSighting.app_id == app_id)).select_from(App)
        if (found := session.execute(standing.outerjoin(Retention).where(App.id == app_id)).first()) is None:
            raise UnknownAppError("the app has just been deleted")
        self._session, self._app_id = session, app_id
        self.horizon, self._has_marks = found

    def without_deleted(self, sightings: list[Sighting]) -> list[Sighting]:
        if self.horizon:
            sightings = [each for each in sightings if each.counted_at >= self.horizon]
        if not self._has_marks or not (marks := _marks_near(self._session, self._app_id, sightings)):
            return sightings
        pushed = self._session.scalar(select(Source.id).filter_by(app_id=self._app_id, name=SourceName.PUSHED))
        return _unmarked(sightings, marks, pushed)


def _unmarked(sightings: Sequence[Sighting], marks: Sequence[_Mark], pushed: int | None) -> list[Sighting]:
    near: defaultdict[object, list[_Mark]] = defaultdict(list)
    for mark in marks:
        for key in {mark[1].external_id, mark[1].fingerprint} - {None}:
            near[key].append(mark)
    claimed: set[int] = set()  # one deleted "Good" stands for one of the day's, and not for all

    def is_deleted(new: Sighting) -> bool:
        if any(same_by_id(new, old) for _, old in near.get(new.external_id, ())):
            return True
        for review_id, old in near.get(new.fingerprint, ()):
            if review_id not in claimed and _is_twin(new, old, pushed):
                claimed.add(review_id)
                return True
        return False

    return [each for each in sightings if not is_deleted(each)]


def _marks_near(session: Session, app_id: int, sightings: Sequence[Sighting]) -> list[_Mark]:
    table, ids = DeletedSighting, [each.external_id for each in sightings if each.external_id]
    is_near = among(table.fingerprint, {each.fingerprint for each in sightings})
    is_near |= table.external_id == any_(literal(ids, ARRAY(Text)))
    query = select(table.review_id, *(table.__table__.c[each.name] for each in fields(Sighting)))
    rows = session.execute(query.where(table.app_id == app_id, is_near))
    return [(review_id, Sighting(*values)) for review_id, *values in rows]


def _is_twin(new: Sighting, old: Sighting, pushed: int | None) -> bool:
    """As the ledger judges it, with digests in place of texts."""
    if old.route_id == new.route_id and (old.written_at != new.written_at or (old.lasting_id and new.lasting_id)):
        return False
    if old.source_id != new.source_id and pushed not in (old.source_id, new.source_id):
        return False
    if not same_moment(new, old) or (new.rating != old.rating and None not in (new.rating, old.rating)):
        return False
    new_forms, old_forms = _digests(new.text), old.text.split()
    return new_forms[0] in old_forms or old_forms[0] in new_forms


def _digests(text: str) -> list[str]:
    return [hashlib.blake2b(form.encode(), digest_size=8).hexdigest() for form in forms_of(text)]
