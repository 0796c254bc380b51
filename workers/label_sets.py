"""A changed label set rescores the baseline in the background, then takes over at once."""

from typing import Any

from sqlalchemy import delete, func, insert, literal, select, tuple_, update
from sqlalchemy.orm import Session

from models.database import Lock, database_time, lock, transaction, try_lock
from models.tables.apps import LabelSet, LabelSetState, label_sets_in_use
from models.tables.incidents import Silence, StoredIncident
from models.tables.reviews import StoredReview
from models.tables.scores import Batch, Score, ScoreState, StoredComplaint, Unjudged
from workers.alerting.stored_history import REACH
from workers.scoring.scorer import SCORER_VERSION

_SWEPT_AT_ONCE = 100_000


def use_label_set(session: Session, app_id: int, features: list[dict[str, Any]], scorer: dict[str, Any]) -> bool:
    """Make this the app's label set. True if its reviews have to be scored again."""
    lock(session, Lock.INTAKE, app_id)
    in_use = label_sets_in_use(session, app_id)
    same = [each for each in in_use if _scores_alike(each, features, scorer)]
    for pending in in_use[1:]:
        if pending not in same:
            _retire(session, pending)
    if same:
        same[0].features = features
        return False
    latest = session.scalar(select(func.max(LabelSet.version)).where(LabelSet.app_id == app_id)) or 0
    state = LabelSetState.NEXT if in_use else LabelSetState.ACTIVE
    label_set = LabelSet(
        app_id=app_id, version=latest + 1, state=state, features=features, scorer=scorer, scorer_version=SCORER_VERSION
    )
    session.add(label_set)
    session.flush()
    with_text = select(StoredReview.id, literal(label_set.id), StoredReview.counted_at).where(
        StoredReview.app_id == app_id, StoredReview.text != ""
    )
    session.execute(insert(Score).from_select(["review_id", "label_set_id", "counted_at"], with_text))
    return bool(in_use)


def promote_rescored() -> None:
    with transaction() as session:
        for label_set in session.scalars(select(LabelSet).where(LabelSet.state == LabelSetState.NEXT)).all():
            if _baseline_is_scored(session, label_set) and try_lock(session, Lock.INTAKE, label_set.app_id):
                session.refresh(label_set)
                if label_set.state == LabelSetState.NEXT:
                    _promote(session, label_set)


def follow_scorer_version() -> None:
    """After an upgrade that changes findings, old baselines no longer fit new scores."""
    with transaction() as session:
        outdated = select(LabelSet.app_id).where(LabelSet.state != LabelSetState.RETIRED).group_by(LabelSet.app_id)
        app_ids = session.scalars(outdated.having(func.max(LabelSet.scorer_version) < SCORER_VERSION)).all()
    for app_id in app_ids:
        with transaction() as session:
            lock(session, Lock.INTAKE, app_id)
            latest = label_sets_in_use(session, app_id)[-1]
            use_label_set(session, app_id, latest.features, latest.scorer)


def sweep_retired() -> None:
    """A retired label set keeps its features. Its scores can be worked out again, and go a few at a time."""
    with transaction() as session:
        retired = session.scalars(select(LabelSet.id).where(LabelSet.state == LabelSetState.RETIRED)).all()
        for table in (Score, StoredComplaint) if retired else ():
            some = select(table.review_id, table.label_set_id).where(table.label_set_id.in_(retired))
            some = some.limit(_SWEPT_AT_ONCE).with_for_update(skip_locked=True)
            session.execute(delete(table).where(tuple_(table.review_id, table.label_set_id).in_(some)))


def _scores_alike(label_set: LabelSet, features: list[dict[str, Any]], scorer: dict[str, Any]) -> bool:
    def wording(each: list[dict[str, Any]]) -> dict[str, str]:
        return {feature["name"]: feature["definition"] for feature in each}

    is_current = label_set.scorer_version >= SCORER_VERSION
    return is_current and label_set.scorer == scorer and wording(label_set.features) == wording(features)


def _baseline_is_scored(session: Session, label_set: LabelSet) -> bool:
    baseline = Score.counted_at.between(database_time(session) - REACH, label_set.created_at)
    waiting = select(Score.review_id).where(Score.label_set_id == label_set.id, Score.state == ScoreState.WAITING)
    return session.scalar(waiting.where(baseline).limit(1)) is None


def _promote(session: Session, label_set: LabelSet) -> None:
    app_id = label_set.app_id
    lock(session, Lock.WATCH, app_id)
    old = label_sets_in_use(session, app_id)[0]
    old_names = {each["name"] for each in old.features}
    renamed = {
        e["was"]: e["name"] for e in label_set.features if e.get("was") in old_names and e["name"] not in old_names
    }
    for incident in session.scalars(select(StoredIncident).where(StoredIncident.app_id == app_id)) if renamed else ():
        incident.spikes = [
            spike | {"feature": renamed.get(spike["feature"], spike["feature"])} for spike in incident.spikes
        ]
    for before, after in renamed.items():
        session.execute(
            update(Silence).where(Silence.app_id == app_id, Silence.feature == before).values(feature=after)
        )
    _retire(session, old)
    label_set.state = LabelSetState.ACTIVE
    session.add(Unjudged(app_id=app_id, since=database_time(session) - REACH))


def _retire(session: Session, label_set: LabelSet) -> None:
    label_set.state = LabelSetState.RETIRED
    session.execute(delete(Batch).where(Batch.label_set_id == label_set.id))
    session.flush()
