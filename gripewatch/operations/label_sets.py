"""A label set's versions: look at them, edit it, and roll it back."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import Any

import yaml
from sqlalchemy import select
from sqlalchemy.orm import Session

from models.database import Lock, lock, transaction
from models.errors import BadInputError, NotFoundError
from models.features import FeatureConfig
from models.tables.apps import App, LabelSet, LabelSetOrigin, LabelSetState, app_named, label_sets_in_use
from models.tables.corrections import Learning
from producers.intake import wake_dispatcher
from workers.label_sets import Features, content, former_names, lessons_for, promote_rescored, renames, use_label_set

_VERSIONS_LISTED = 100
_STATES = {LabelSetState.ACTIVE: "live", LabelSetState.NEXT: "rescoring", LabelSetState.RETIRED: "retired"}


@dataclass(frozen=True)
class Version:
    version: int
    created_at: datetime
    state: str
    origin: str
    changes: list[str]  # since the version before


@dataclass(frozen=True)
class Labels:
    version: int  # the newest in use, which an edit starts from
    features: list[FeatureConfig]
    taught: list[str]  # the features that have learned from corrections
    differs_from_file: bool
    learning: str | None  # how the last attempt to learn went
    versions: list[Version]  # newest first


def labels_of(app_name: str) -> Labels:
    with transaction() as session:
        app = app_named(session, app_name)
        newest = label_sets_in_use(session, app.id)[-1]
        listed = select(LabelSet).filter_by(app_id=app.id).order_by(LabelSet.version.desc())
        history: list[LabelSet | None] = [*session.scalars(listed.limit(_VERSIONS_LISTED + 1)), None]
        learning = session.scalar(select(Learning).filter_by(app_id=app.id).order_by(Learning.id.desc()).limit(1))
    versions = [
        Version(each.version, each.created_at, _STATES[LabelSetState(each.state)], each.origin, _changes(before, each))
        for each, before in pairwise(history)
        if each
    ]
    return Labels(
        version=newest.version,
        features=[FeatureConfig(**each) for each in newest.features],
        taught=list(newest.lessons),
        differs_from_file=bool(app.applied_features) and content(app.applied_features) != content(newest.features),
        learning=(learning.outcome or "New corrections will be learned from in a few minutes.") if learning else None,
        versions=versions[:_VERSIONS_LISTED],
    )


def features_file(features: Sequence[FeatureConfig]) -> str:
    listed = [each.model_dump(exclude_none=True) for each in features]
    return yaml.safe_dump({"features": listed}, sort_keys=False, allow_unicode=True, width=1000)


def edit_features(app_name: str, features: Sequence[FeatureConfig], based_on: int) -> int:
    """Gives the version that has them. `based_on` keeps one person's edit from undoing another's."""
    with transaction() as session:
        app, newest = _locked(session, app_name)
        if content(_version(session, app, based_on).features) != content(newest.features):
            raise BadInputError(
                f"the features have changed since version {based_on}; start from version {newest.version}"
            )
        use_label_set(session, app.id, [each.model_dump() for each in features], newest.scorer, LabelSetOrigin.EDITED)
    return _taking_over(app)


def roll_back(app_name: str, version: int | None) -> int:
    """To that version's features and lessons, or else the one before the newest's. Gives the version that has them."""
    with transaction() as session:
        app, newest = _locked(session, app_name)
        if version is None and newest.version == 1:
            raise BadInputError(f"{app_name} has only one version of its label set")
        target = _version(session, app, newest.version - 1 if version is None else version)
        names = former_names(session, app.id, label_sets_in_use(session, app.id)[0].features, target.version)
        later_names = {old: name for old, name in names.items() if name not in content(target.features)}
        features = [each | {"was": later_names.get(each["name"])} for each in target.features]
        lessons = lessons_for(target.features, newest.scorer, target)
        use_label_set(session, app.id, features, newest.scorer, LabelSetOrigin.ROLLED_BACK, lessons)
    return _taking_over(app)


def changes_between(before: Features, after: Features) -> list[str]:
    renamed = renames(before, after)
    old = {renamed.get(each["name"], each["name"]): each["definition"] for each in before}
    new = {each["name"]: each["definition"] for each in after}
    return [
        *(f"renamed {was} to {name}" for was, name in renamed.items()),
        *(f"added {name}" for name in new if name not in old),
        *(f"reworded {name}" for name in new if old.get(name, new[name]) != new[name]),
        *(f"removed {name}" for name in old if name not in new),
    ]


def _changes(before: LabelSet | None, after: LabelSet) -> list[str]:
    if before is None:
        return [f"{len(after.features)} features"]
    lessons: dict[str, Any] = after.lessons
    others = {
        "another scorer": before.scorer != after.scorer,
        f"lessons for {len(lessons)} of the features" if lessons else "no lessons": before.lessons != lessons,
    }
    return changes_between(before.features, after.features) + [change for change, so in others.items() if so]


def _locked(session: Session, app_name: str) -> tuple[App, LabelSet]:
    app = app_named(session, app_name)
    lock(session, Lock.INTAKE, app.id)
    return app, label_sets_in_use(session, app.id)[-1]


def _version(session: Session, app: App, version: int) -> LabelSet:
    found = select(LabelSet).filter_by(app_id=app.id, version=version)
    if not 0 < version < 2**31 or (label_set := session.scalar(found)) is None:
        raise NotFoundError(f"{app.name}'s label set has no version {version}")
    return label_set


def _taking_over(app: App) -> int:
    promote_rescored()
    wake_dispatcher()
    with transaction() as session:
        return label_sets_in_use(session, app.id)[-1].version
