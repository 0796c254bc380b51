"""The schema of the config file."""

from typing import Annotated, Any, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from models.channel_config import ChannelConfig, Url
from models.features import FeatureList, FeaturesFile
from models.insight_config import InsightConfig
from models.records import CATCH_ALLS, DEFAULT_FALSE_PAGES_PER_MONTH, Learner, Severity
from models.schema import ModelName, Name, PlacedError, Strict, refuse_repeats, relative_to_file
from models.source_config import SourceConfig
from models.yaml_file import load_yaml


class ScorerConfig(Strict):
    name: str = "default"
    model: ModelName | None = None
    template: str | None = None
    single_label: bool = False

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value


class Subscription(Strict):
    """Which of an app's notices go to a channel."""

    channel: Name
    features: list[str] | None = None  # none for all
    severities: list[Severity] = Field(default=list(Severity), min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, value: Any) -> Any:
        return {"channel": value} if isinstance(value, str) else value


class AppConfig(Strict):
    name: Name
    features: FeatureList
    sources: list[SourceConfig] = Field(default_factory=list)
    channels: list[Subscription] = Field(default_factory=list)
    scorer: ScorerConfig = ScorerConfig()
    learner: Learner = Learner.HEAD
    false_pages_per_month: Annotated[float, Field(gt=0, le=30)] = DEFAULT_FALSE_PAGES_PER_MONTH

    @field_validator("features", mode="before")
    @classmethod
    def _path_or_list(cls, value: Any, info: ValidationInfo) -> Any:
        if not isinstance(value, str):
            return value
        path = relative_to_file(value, info)
        if not path.is_file():
            raise ValueError(f"there is no file {path}")
        return load_yaml(path, FeaturesFile).features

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
    url: Url


class Config(Strict):
    apps: list[AppConfig]
    channels: list[ChannelConfig] = Field(default_factory=list)
    heartbeat: Heartbeat | None = None
    insight: InsightConfig = InsightConfig()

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
