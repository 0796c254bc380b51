"""Moves the ledger's entries to and from Postgres."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import fields
from datetime import UTC, datetime, time, timedelta
from operator import attrgetter

from sqlalchemy import delete, select, text, update
from sqlalchemy.orm import Session

from models.bulk import among, array_literal, copy_rows
from models.tables.corrections import Correction
from models.tables.reviews import OtherSighting, StoredReview
from models.tables.scores import Reading, Score, StoredComplaint
from producers.ledger import Entry
from producers.search_index import forget_entries, index_again_later
from producers.sightings import WIDEST_SHIFT, Sighting

_COLUMNS = [each.name for each in fields(Sighting)]
_values = attrgetter(*_COLUMNS)
_TABLES = (("reviews", "id"), ("other_sightings", "review_id"))


def ids_with_same_key(session: Session, app_id: int, sightings: Sequence[Sighting]) -> set[int]:
    """Stored reviews that share an id, or a fingerprint and a time, with one of the sightings."""
    by_id = _search(
        session,
        "unnest(CAST(:ids AS text[])) AS wanted(id)",
        "external_id = wanted.id AND app_id + 0 = :app",  # the sum keeps the planner on the id's index
        app=app_id,
        ids=list({each.external_id for each in sightings if each.external_id}),
    )
    keys = {(each.fingerprint, each.written_at.timestamp()) for each in sightings}
    return by_id | _search(
        session,
        "unnest(CAST(:fingerprints AS int[]), CAST(:times AS float8[])) AS wanted(fingerprint, at)",
        "app_id = :app AND fingerprint = wanted.fingerprint AND written_at = to_timestamp(wanted.at)",
        app=app_id,
        fingerprints=array_literal(key[0] for key in keys),
        times=array_literal(key[1] for key in keys),
    )


def ids_with_like_content(session: Session, app_id: int, sightings: Sequence[Sighting]) -> set[int]:
    """Stored reviews from other routes that share a fingerprint with one of the sightings, at about its time."""
    keys = {(each.fingerprint, datetime.combine(each.written_at.astimezone(UTC), time(), UTC)) for each in sightings}
    return _search(
        session,
        "unnest(CAST(:fingerprints AS int[]), CAST(:days AS timestamptz[])) AS wanted(fingerprint, day)",
        "app_id = :app AND fingerprint = wanted.fingerprint AND route_id <> :route"
        " AND written_at BETWEEN wanted.day - :before AND wanted.day + :after",
        app=app_id,
        route=sightings[0].route_id,
        fingerprints=array_literal(key[0] for key in keys),
        days=array_literal(key[1].isoformat() for key in keys),
        before=WIDEST_SHIFT,
        after=WIDEST_SHIFT + timedelta(days=1),
    )


def load_entries(session: Session, review_ids: Collection[int]) -> list[Entry]:
    sightings: defaultdict[int, list[Sighting]] = defaultdict(list)
    for table, key in reversed(_TABLES) if review_ids else ():
        query = (
            f"SELECT {key}, {', '.join(_COLUMNS)} FROM {table} WHERE {key} = ANY(CAST(:ids AS bigint[])) ORDER BY id"
        )
        for review_id, *values in session.execute(text(query), {"ids": array_literal(review_ids)}):
            sightings[review_id].append(Sighting(*values))
    return [Entry(each, review_id) for review_id, each in sorted(sightings.items())]


def save_entries(session: Session, entries: Sequence[Entry], label_set_ids: Sequence[int]) -> None:
    """Write what changed, and queue it for scoring."""
    changed = [entry for entry in entries if entry.changed and not entry.merged_into]
    gone = {e.id for e in entries if e.id and (e.merged_into or (e.changed and not e.sightings[-1].text))}
    # A review keeps its complaints until it is scored again, unless that will never happen.
    _forget_scores(session, gone | {e.id for e in changed if e.id and e.needs_scoring}, complaints_of=gone)
    replaced = delete(StoredReview).where(among(StoredReview.id, gone | {e.id for e in changed if e.id}))
    versions = dict(session.execute(replaced.returning(StoredReview.id, StoredReview.version)).all())
    index_again_later(session, [e.id for e in changed if e.id and versions.get(e.id) != e.sightings[-1].version])
    fresh = [entry for entry in changed if entry.id is None]
    take_ids = text("SELECT array_agg(nextval('reviews_id_seq')) FROM generate_series(1, :count)")
    for entry, review_id in zip(fresh, session.scalar(take_ids, {"count": len(fresh)}) or (), strict=True):
        entry.id = review_id
    for entry in entries:
        if entry.id and entry.merged_into:
            _move_corrections(session, entry.id, entry.merged_into)

    copy_rows(session, StoredReview, ["id", *_COLUMNS], [(e.id, *_values(e.sightings[-1])) for e in changed])
    others = [(entry.id, *_values(sighting)) for entry in changed for sighting in entry.sightings[:-1]]
    copy_rows(session, OtherSighting, ["review_id", *_COLUMNS], others)
    queued = [
        (entry.id, label_set_id, entry.sightings[-1].counted_at)
        for entry in changed
        if entry.needs_scoring and entry.sightings[-1].text
        for label_set_id in label_set_ids
    ]
    copy_rows(session, Score, ["review_id", "label_set_id", "counted_at"], queued)


def delete_reviews(session: Session, review_ids: Collection[int]) -> None:
    _forget_scores(session, review_ids, complaints_of=review_ids)
    session.execute(delete(Correction).where(among(Correction.review_id, review_ids)))
    session.execute(delete(StoredReview).where(among(StoredReview.id, review_ids)))


def _move_corrections(session: Session, review_id: int, heir: Entry) -> None:
    while heir.merged_into:
        heir = heir.merged_into
    moving = select(Correction.feature).filter_by(review_id=review_id)
    session.execute(delete(Correction).where(Correction.review_id == heir.id, Correction.feature.in_(moving)))
    session.execute(update(Correction).filter_by(review_id=review_id).values(review_id=heir.id))


def _forget_scores(session: Session, review_ids: Collection[int], complaints_of: Collection[int]) -> None:
    if not review_ids:
        return
    # A scorer locks the same rows in the same order, so neither can deadlock the other.
    session.execute(
        select(Score.review_id).where(among(Score.review_id, review_ids)).order_by(Score.review_id).with_for_update()
    )
    session.execute(delete(Score).where(among(Score.review_id, review_ids)))
    session.execute(delete(Reading).where(among(Reading.review_id, review_ids)))
    session.execute(delete(StoredComplaint).where(among(StoredComplaint.review_id, complaints_of)))
    forget_entries(session, complaints_of)


def _search(session: Session, wanted: str, condition: str, **parameters: object) -> set[int]:
    # OFFSET 0 forces one index probe for each key. Statistics lag behind an import, and would suggest a full scan.
    probes = " UNION ALL ".join(f"(SELECT {key} FROM {table} WHERE {condition} OFFSET 0)" for table, key in _TABLES)
    query = text(f"SELECT array_agg(DISTINCT found.id) FROM {wanted}, LATERAL ({probes}) AS found(id)")
    return set(session.scalar(query, parameters) or ())
