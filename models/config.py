"""The schema of the config file."""

import os
from typing import Annotated, Any, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from models.channel_config import ChannelConfig, Url
from models.features import FeatureList, FeaturesFile
from models.insight_config import InsightConfig
from models.records import (
    CATCH_ALLS,
    DEFAULT_FALSE_PAGES_PER_MONTH,
    FEWEST_DAYS_KEPT,
    MOST_DAYS_KEPT,
    Learner,
    Severity,
)
from models.schema import ModelName, Name, PlacedError, Strict, refuse_repeats, relative_to_file
from models.source_config import SourceConfig
from models.yaml_file import load_yaml

MAX_APPS = 10_000


class ScorerConfig(Strict):
    name: str = Field(default="default", description="`default` or `reference`")
    model: ModelName | None = Field(default=None, description="A name on the Hugging Face hub, or a folder")
    template: str | None = Field(default=None, description="The reference scorer's hypothesis")
    single_label: bool = Field(default=False, description="At most one complaint for each review")

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value


class Subscription(Strict):
    """Which of an app's notices go to a channel."""

    channel: Name = Field(description="A channel's name")
    features: list[str] | None = Field(default=None, description="Only incidents about these; by default, all")
    severities: list[Severity] = Field(default=list(Severity), min_length=1, description="Only notices of these")

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, value: Any) -> Any:
        return {"channel": value} if isinstance(value, str) else value


class AppConfig(Strict):
    name: Name = Field(description="As commands, URLs and notices name it")
    features: FeatureList = Field(description="The list itself, or the path of a features file")
    sources: list[SourceConfig] = Field(default_factory=list, description="Stores to poll, besides the pushed feed")
    channels: list[Subscription] = Field(
        default_factory=list, description="Who is told. A name alone takes every notice"
    )
    scorer: ScorerConfig = Field(default=ScorerConfig(), description="Or its name alone")
    learner: Learner = Field(default=Learner.HEAD, description="How the scorer learns from corrections")
    false_pages_per_month: Annotated[float, Field(gt=0, le=30)] = Field(
        default=DEFAULT_FALSE_PAGES_PER_MONTH, description="The budget for the whole app"
    )
    keep_days: Annotated[int, Field(ge=FEWEST_DAYS_KEPT, le=MOST_DAYS_KEPT)] | None = Field(
        default=None, description="Older reviews are deleted each day. By default nothing is deleted"
    )

    @field_validator("features", mode="before")
    @classmethod
    def _path_or_list(cls, value: Any, info: ValidationInfo) -> Any:
        if not isinstance(value, str):
            return value
        path = relative_to_file(value, info)
        if not path.is_file():
            is_closed = any(each.is_dir() and not os.access(each, os.X_OK) for each in path.parents)
            raise ValueError(
                f"{path} is in a folder that is closed to this user" if is_closed else f"there is no file {path}"
            )
        read = (info.context or {}).setdefault("features_files", {})  # many apps may share one
        if path not in read:
            read[path] = load_yaml(path, FeaturesFile).features
        return read[path]

    @model_validator(mode="after")
    def _routed_features_exist(self) -> Self:
        names = {*CATCH_ALLS, *(feature.name for feature in self.features)}
        for index, subscription in enumerate(self.channels):
            for position, name in enumerate(subscription.features or ()):
                if name not in names:
                    raise PlacedError(
                        f"this app has no feature named {name!r}", "channels", index, "features", position
                    )
        return self


class Heartbeat(Strict):
    url: Url = Field(description="Of a dead man's switch")


class Config(Strict):
    apps: list[AppConfig] = Field(
        max_length=MAX_APPS, description="One that an earlier file named and this one leaves out is paused"
    )
    channels: list[ChannelConfig] = Field(default_factory=list, description="Where notices go")
    heartbeat: Heartbeat | None = Field(
        default=None, description="Pinged while a canary review gets through the whole pipeline"
    )
    insight: InsightConfig = Field(default=InsightConfig(), description="How incidents are described")

    @field_validator("apps", "channels")
    @classmethod
    def _distinct(cls, items: list[Any], info: ValidationInfo) -> list[Any]:
        refuse_repeats((each.name for each in items), "an app" if info.field_name == "apps" else "a channel")
        return items

    @model_validator(mode="after")
    def _channels_exist(self) -> Self:
        names = [channel.name for channel in self.channels]
        for app_index, app in enumerate(self.apps):
            for index, subscription in enumerate(app.channels):
                if subscription.channel not in names:
                    cause = f"there is no channel named {subscription.channel!r} under `channels`"
                    raise PlacedError(cause, "apps", app_index, "channels", index)
        return self
