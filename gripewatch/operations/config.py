"""Reads a config file, and loads it into the database."""

import shlex
from collections.abc import Sequence
from enum import Enum, auto
from pathlib import Path
from typing import Any, Self

from pydantic import model_validator
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from gripewatch.operations.retrying import retry_notices
from models.config import AppConfig, Config, ScorerConfig
from models.database import Lock, database_time, lock, transaction
from models.errors import BadInputError
from models.features import FeatureConfig
from models.insight_config import INSIGHT_SETTING
from models.records import DEFAULT_FALSE_PAGES_PER_MONTH, ScorerChoice, SourceName
from models.schema import PlacedError
from models.tables.apps import CANARY_APP, App, Channel, LabelSetOrigin, Setting, label_sets_in_use, users_apps
from models.tables.incidents import Delivery, StoredIncident
from models.yaml_file import load_yaml
from producers.intake import source_of, wake_dispatcher
from producers.polling.schedule import sync_polls
from producers.stores.registry import check_source
from workers.alerting.announcing import resolve
from workers.alerting.canary import CANARY_FEATURES, HEARTBEAT_SETTING
from workers.alerting.spikes import Ending
from workers.deleting.retention import keep_for
from workers.label_sets import Features, content, former_names, promote_rescored, use_label_set, with_routes_renamed
from workers.scoring.loading import check_choice


class OnEdits(Enum):
    """What to do where an app's features were edited since its file was applied, and the file has changed too."""

    REFUSE = auto()
    KEEP = auto()
    OVERWRITE = auto()


class _CheckedConfig(Config):
    """With the checks that need to know the stores and the scorers."""

    @model_validator(mode="after")
    def _sources_and_scorers_exist(self) -> Self:
        for app_index, app in enumerate(self.apps):
            try:
                check_choice(ScorerChoice(**app.scorer.model_dump()))
            except BadInputError as error:
                raise PlacedError(str(error), "apps", app_index, "scorer") from None
            for index, source in enumerate(app.sources):
                try:
                    check_source(source)
                except PlacedError as error:
                    raise PlacedError(str(error), "apps", app_index, "sources", index, *error.place) from None
        return self


def read_config(path: Path) -> Config:
    return load_yaml(path, _CheckedConfig)


def apply_config(config: Config, on_edits: OnEdits = OnEdits.REFUSE) -> list[str]:
    """All or nothing. Gives a line for each app."""
    with transaction() as session:
        lock(session, Lock.CONFIG)
        for channel in config.channels:
            stored, wanted = session.get(Channel, channel.name), channel.model_dump(mode="json")
            if stored and stored.settings != wanted:
                retry_notices(session, Delivery.channel == channel.name)
            session.merge(Channel(name=channel.name, settings=wanted))
        lines = [_apply_app(session, app, on_edits) for app in config.apps]
        lines += [pause(session, app) for app in left_out(session, config)]
        _apply_heartbeat(session, config)
        session.merge(Setting(name=INSIGHT_SETTING, value=config.insight.model_dump(mode="json")))
    promote_rescored()
    wake_dispatcher()
    return lines


def create_app(name: str, features: Sequence[FeatureConfig]) -> None:
    """Without a config file. No `apply` pauses it until a file has named it."""
    with transaction() as session:
        lock(session, Lock.CONFIG)
        if any(app.name.casefold() == name.casefold() for app in users_apps(session)):
            raise BadInputError(f"there is already an app named {name!r}")
        app, wanted = _app(session, name), [each.model_dump() for each in features]
        use_label_set(session, app.id, wanted, ScorerConfig().model_dump(), LabelSetOrigin.EDITED)
        source_of(session, app.id, SourceName.PUSHED)


def left_out(session: Session, config: Config) -> list[App]:
    """The apps that this config would pause."""
    listed = {app.name for app in config.apps}
    return [app for app in users_apps(session) if app.name not in listed and app.applied_features and not app.paused]


def newly_worded(config: Config) -> list[AppConfig]:
    """The apps whose features this config gives for the first time."""
    with transaction() as session:
        applied = {app.name: content(app.applied_features) for app in users_apps(session)}
    return [app for app in config.apps if applied.get(app.name) != content([e.model_dump() for e in app.features])]


def features_to_use(session: Session, app: App, config: AppConfig, on_edits: OnEdits) -> tuple[Features, str | None]:
    """The file's, unless they would undo an edit. With a remark, if the edit stays."""
    wanted = [each.model_dump() for each in config.features]
    current = next((each.features for each in reversed(label_sets_in_use(session, app.id))), wanted)
    if on_edits is OnEdits.OVERWRITE or content(current) in (content(wanted), content(app.applied_features)):
        return wanted, None
    remedy = f"`gripewatch labels show {shlex.quote(app.name)}` prints them, and `apply --overwrite-edits` drops them"
    if on_edits is OnEdits.REFUSE and content(wanted) != content(app.applied_features):
        raise BadInputError(f"{app.name}: the file would undo edits to its features; {remedy}. Nothing was applied.")
    return current, f"its features were edited, and stay so: {remedy}"


def _apply_app(session: Session, config: AppConfig, on_edits: OnEdits) -> str:
    app = _app(session, config.name)
    features, edit_stays = features_to_use(session, app, config, on_edits)
    app.paused, app.learner = False, config.learner
    app.false_pages_per_month = config.false_pages_per_month
    app.subscriptions = [each.model_dump(mode="json") for each in config.channels]
    if edit_stays:
        app.subscriptions = with_routes_renamed(app.subscriptions, former_names(session, app.id, features))
    else:
        app.applied_features = features
    rescoring = use_label_set(session, app.id, features, config.scorer.model_dump())
    source_of(session, app.id, SourceName.PUSHED)
    sync_polls(session, app.id, config.sources)
    keep_for(session, app.id, config.keep_days)
    remarks = [f"{len(features)} feature{'s' * (len(features) > 1)}", *filter(None, [edit_stays])]
    remarks += ["its reviews will be scored again"] * rescoring
    remarks += [f"reviews older than {config.keep_days} days are deleted"] * bool(config.keep_days)
    remarks += ["it has no channel, so nobody will be paged"] * (not config.channels)
    return f"{app.name}: {'; '.join(remarks)}"


def _app(session: Session, name: str) -> App:
    app = session.scalar(select(App).where(App.name == name))
    if app is None:
        session.add(app := App(name=name, false_pages_per_month=DEFAULT_FALSE_PAGES_PER_MONTH, subscriptions=[]))
        session.flush()
    lock(session, Lock.INTAKE, app.id)
    return app


def pause(session: Session, app: App) -> str:
    lock(session, Lock.WATCH, app.id)
    app.paused = True
    now = database_time(session)
    closed: dict[str, Any] = {"ended_at": int(now.timestamp()), "ending": Ending.SUPERSEDED}
    for incident in session.scalars(select(StoredIncident).filter_by(app_id=app.id, resolved_at=None)).all():
        incident.spikes = [spike if spike["ending"] else spike | closed for spike in incident.spikes]
        resolve(session, app, incident, Ending.SUPERSEDED, now)
    return f"{app.name}: paused, as the file leaves it out; its reviews are kept"


def _apply_heartbeat(session: Session, config: Config) -> None:
    session.execute(delete(Setting).where(Setting.name == HEARTBEAT_SETTING))
    canary = _app(session, CANARY_APP)
    canary.paused = config.heartbeat is None
    if config.heartbeat:
        session.add(Setting(name=HEARTBEAT_SETTING, value=config.heartbeat.model_dump(mode="json")))
        # It is scored as the first app is, so that it needs no model of its own.
        scorer = config.apps[0].scorer.model_dump() if config.apps else {}
        use_label_set(session, canary.id, CANARY_FEATURES, scorer)
