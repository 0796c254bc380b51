"""The configuration: apps, their label sets and the channels."""

from base64 import b64decode
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, Index, UniqueConstraint, select, text
from sqlalchemy.orm import Mapped, Session, mapped_column

from models.errors import UnknownAppError
from models.records import Feature, Learner, ScorerChoice
from models.tables.base import Base, Id, Now

# An app of gripewatch's own, whose one review proves that the pipeline works. No user can pick this name.
CANARY_APP = "(canary)"


class App(Base):
    __tablename__ = "apps"

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[Now]
    paused: Mapped[bool] = mapped_column(default=False)
    digested_at: Mapped[Now]
    false_pages_per_month: Mapped[float]
    # Which notices go where: `models.config.Subscription`s.
    subscriptions: Mapped[list[dict[str, Any]]]
    learner: Mapped[str] = mapped_column(server_default=Learner.HEAD)
    # As the config file last gave them. Where the label set differs, someone has edited it since.
    applied_features: Mapped[list[dict[str, Any]]] = mapped_column(server_default="[]")


class LabelSetState(StrEnum):
    ACTIVE = "active"
    NEXT = "next"  # rescoring the baseline, before it takes over
    RETIRED = "retired"


class LabelSetOrigin(StrEnum):
    APPLIED = "applied"
    EDITED = "edited"
    LEARNED = "learned"
    ROLLED_BACK = "rolled back"
    UPGRADED = "upgraded"


class LabelSet(Base):
    """An app's features at one version, with the scorer that judges them."""

    __tablename__ = "label_sets"
    __table_args__ = (
        UniqueConstraint("app_id", "version"),
        Index("label_sets_in_use", "app_id", "state", unique=True, postgresql_where=text("state <> 'retired'")),
    )

    id: Mapped[Id]
    app_id: Mapped[int] = mapped_column(ForeignKey(App.id))
    version: Mapped[int]
    created_at: Mapped[Now]
    state: Mapped[str]
    features: Mapped[list[dict[str, Any]]]  # `models.config.FeatureConfig`s
    scorer: Mapped[dict[str, Any]]
    scorer_version: Mapped[int]
    origin: Mapped[str] = mapped_column(server_default=LabelSetOrigin.APPLIED)
    lessons: Mapped[dict[str, Any]] = mapped_column(server_default="{}")  # by feature, in Base64
    unqueued_before: Mapped[datetime | None]  # older reviews have yet to be queued for it

    def feature_records(self) -> list[Feature]:
        return [
            Feature(each["name"], each["definition"], b64decode(self.lessons.get(each["name"], "")))
            for each in self.features
        ]

    def scorer_choice(self) -> ScorerChoice:
        return ScorerChoice(**self.scorer)


class Channel(Base):
    """Never deleted, so that whatever was opened in a channel can be closed there."""

    __tablename__ = "channels"

    name: Mapped[str] = mapped_column(primary_key=True)
    settings: Mapped[dict[str, Any]]  # a channel of `models.config`
    held_until: Mapped[datetime | None]  # by the service's rate limit
    resend_at: Mapped[datetime | None]  # for a service that forgets open alerts


class Setting(Base):
    """A top-level key of the config file."""

    __tablename__ = "settings"

    name: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[dict[str, Any]]


def users_apps(session: Session) -> list[App]:
    return list(session.scalars(select(App).where(App.name != CANARY_APP).order_by(App.name)))


def app_named(session: Session, name: str) -> App:
    is_possible = name != CANARY_APP and name.isprintable()  # Postgres would refuse a NUL
    if is_possible and (app := session.scalar(select(App).filter_by(name=name))):
        return app
    names = ", ".join(app.name for app in users_apps(session))
    known = f"the apps are: {names}" if names else "add one with `gripewatch apply`"
    raise UnknownAppError(f"there is no app named {name!a}; {known}")


def label_sets_in_use(session: Session, app_id: int) -> list[LabelSet]:
    """The active label set, then the next one if there is one."""
    in_use = select(LabelSet).where(LabelSet.app_id == app_id, LabelSet.state != LabelSetState.RETIRED)
    return list(session.scalars(in_use.order_by(LabelSet.version)))
