"""A changed label set rescores the baseline in the background, then takes over at once."""

from typing import Any

from sqlalchemy import delete, func, select, tuple_, update
from sqlalchemy.orm import Session

from models.database import Lock, database_time, lock, transaction, try_lock
from models.tables.apps import App, LabelSet, LabelSetOrigin, LabelSetState, label_sets_in_use
from models.tables.corrections import Correction
from models.tables.incidents import Silence, StoredIncident
from models.tables.scores import Batch, Score, ScoreState, StoredComplaint, Unjudged
from workers.alerting.stored_history import REACH
from workers.corrections import ask_for_learning
from workers.history_queue import queue_some_history
from workers.scoring.scorer import SCORER_VERSION

_SWEPT_AT_ONCE = 100_000


Features = list[dict[str, Any]]  # `models.features.FeatureConfig`s


def use_label_set(
    session: Session,
    app_id: int,
    features: Features,
    scorer: dict[str, Any],
    origin: LabelSetOrigin = LabelSetOrigin.APPLIED,
    lessons: dict[str, Any] | None = None,
) -> bool:
    """Make this the app's label set. True if its reviews have to be scored again. By default, lessons carry over."""
    lock(session, Lock.INTAKE, app_id)
    in_use = label_sets_in_use(session, app_id)
    as_given, features = features, with_live_names(features, in_use)
    same = [each for each in in_use if scores_alike(each, features, scorer) and lessons in (None, each.lessons)]
    if origin is LabelSetOrigin.EDITED:  # even a new runbook gets a version, so that a stale edit is noticed
        same = [each for each in same if content(each.features) == content(features)]
    for pending in in_use[1:]:
        if pending not in same:
            _retire(session, pending)
    for each in same:
        each.features = features
    if same:
        return False
    latest = session.scalar(select(func.max(LabelSet.version)).where(LabelSet.app_id == app_id)) or 0
    label_set = LabelSet(
        app_id=app_id,
        version=latest + 1,
        state=LabelSetState.NEXT if in_use else LabelSetState.ACTIVE,
        features=features,
        scorer=scorer,
        scorer_version=SCORER_VERSION,
        origin=origin,
        lessons=lessons_for(as_given, scorer, in_use[-1]) if lessons is None and in_use else lessons or {},
    )
    session.add(label_set)
    session.flush()
    if in_use:
        label_set.unqueued_before = database_time(session)
        queue_some_history(session, label_set, in_use[0])
    return bool(in_use)


def lessons_for(features: Features, scorer: dict[str, Any], earlier: LabelSet) -> dict[str, Any]:
    """A lesson holds only for the definition and the scorer that it was learned on."""
    if earlier.scorer != scorer or earlier.scorer_version < SCORER_VERSION:
        return {}
    renamed = renames(earlier.features, features)
    kept = (
        (renamed.get(each["name"], each["name"]), each) for each in earlier.features if each["name"] in earlier.lessons
    )
    wording = _wording(features)
    return {name: earlier.lessons[old["name"]] for name, old in kept if wording.get(name) == old["definition"]}


def content(features: Features) -> dict[str, tuple[str, str | None]]:
    """Equal where no more than the order or an old name differs."""
    return {each["name"]: (each["definition"], each.get("runbook")) for each in features}


def renames(before: Features, after: Features) -> dict[str, str]:
    old = _wording(before)
    return {each["was"]: each["name"] for each in after if each.get("was") in old and each["name"] not in old}


def with_live_names(features: Features, in_use: list[LabelSet]) -> Features:
    """A feature that is renamed again before its last rename has taken over still has its first name to leave."""
    if len(in_use) < 2:
        return features
    live = {new: old for old, new in renames(in_use[0].features, in_use[1].features).items()}
    return [each | {"was": live[each["was"]]} if each.get("was") in live else each for each in features]


def former_names(session: Session, app_id: int, features: Features, since: int = 0) -> dict[str, str]:
    """Every name that these features have had since that version, with what it is now."""
    names = {name: name for name in _wording(features)}
    later = select(LabelSet.features).where(LabelSet.app_id == app_id, LabelSet.version > since)
    for earlier in session.scalars(later.order_by(LabelSet.version.desc())):
        names = {
            each["was"]: names[each["name"]] for each in earlier if each.get("was") and each["name"] in names
        } | names
    return names


def with_routes_renamed(subscriptions: list[dict[str, Any]], renamed: dict[str, str]) -> list[dict[str, Any]]:
    """A route that names a feature follows it."""
    return [
        each | {"features": each["features"] and [renamed.get(name, name) for name in each["features"]]}
        for each in subscriptions
    ]


def scores_alike(label_set: LabelSet, features: Features, scorer: dict[str, Any]) -> bool:
    is_current = label_set.scorer_version >= SCORER_VERSION
    return is_current and label_set.scorer == scorer and _wording(label_set.features) == _wording(features)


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
            use_label_set(session, app_id, latest.features, latest.scorer, LabelSetOrigin.UPGRADED)


def sweep_retired() -> None:
    """A retired label set keeps its features. Its scores can be worked out again, and go a few at a time."""
    with transaction() as session:
        retired = session.scalars(select(LabelSet.id).where(LabelSet.state == LabelSetState.RETIRED)).all()
        for table in (Score, StoredComplaint) if retired else ():
            some = select(table.review_id, table.label_set_id).where(table.label_set_id.in_(retired))
            some = some.limit(_SWEPT_AT_ONCE).with_for_update(skip_locked=True)
            session.execute(delete(table).where(tuple_(table.review_id, table.label_set_id).in_(some)))


def _wording(features: Features) -> dict[str, str]:
    return {feature["name"]: feature["definition"] for feature in features}


def _baseline_is_scored(session: Session, label_set: LabelSet) -> bool:
    if label_set.unqueued_before:
        return False
    baseline = Score.counted_at.between(database_time(session) - REACH, label_set.created_at)
    waiting = select(Score.review_id).where(Score.label_set_id == label_set.id, Score.state == ScoreState.WAITING)
    return session.scalar(waiting.where(baseline).limit(1)) is None


def _promote(session: Session, label_set: LabelSet) -> None:
    app_id = label_set.app_id
    lock(session, Lock.WATCH, app_id)
    old = label_sets_in_use(session, app_id)[0]
    if renamed := renames(old.features, label_set.features):
        _rename(session, session.get_one(App, app_id), renamed)
    if label_set.origin not in (LabelSetOrigin.LEARNED, LabelSetOrigin.ROLLED_BACK):
        ask_for_learning(session, app_id)
    _retire(session, old)
    label_set.state = LabelSetState.ACTIVE
    session.add(Unjudged(app_id=app_id, since=database_time(session) - REACH))


def _rename(session: Session, app: App, renamed: dict[str, str]) -> None:
    app.subscriptions = with_routes_renamed(app.subscriptions, renamed)
    for incident in session.scalars(select(StoredIncident).where(StoredIncident.app_id == app.id)):
        incident.spikes = [_with_names(spike, renamed) for spike in incident.spikes]
        if incident.resolved_at:  # an open one's channels hear of its new name from the detector
            incident.facts = _with_names(incident.facts, renamed)
    for before, after in renamed.items():
        # Any under the new name are left from a feature that was removed.
        session.execute(delete(Correction).filter_by(app_id=app.id, feature=after))
        for table in Silence, Correction:
            session.execute(update(table).filter_by(app_id=app.id, feature=before).values(feature=after))


def _with_names(facts: dict[str, Any], renamed: dict[str, str]) -> dict[str, Any]:
    changes: dict[str, Any] = {key: renamed.get(facts[key], facts[key]) for key in ("feature", "lead") if key in facts}
    if "features" in facts:
        changes["features"] = [renamed.get(name, name) for name in facts["features"]]
    if "spikes" in facts:
        changes["spikes"] = [_with_names(spike, renamed) for spike in facts["spikes"]]
    return facts | changes


def _retire(session: Session, label_set: LabelSet) -> None:
    label_set.state = LabelSetState.RETIRED
    session.execute(delete(Batch).where(Batch.label_set_id == label_set.id))
    session.flush()
