"""The schema of a features file."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, model_validator

from models.records import CATCH_ALLS, Feature
from models.schema import MAX_NAME_LENGTH, PlacedError, PlainUrl, Strict, refuse_repeats
from models.yaml_file import load_yaml

MAX_FEATURES = 500
MAX_DEFINITION_LENGTH = 1000


def _one_line(text: str) -> str:
    return " ".join(text.split())


FeatureName = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH), AfterValidator(_one_line)]


class FeatureConfig(Strict):
    name: FeatureName = Field(description="As notices name it")
    definition: Annotated[str, Field(min_length=1, max_length=MAX_DEFINITION_LENGTH), AfterValidator(_one_line)] = (
        Field(description="One sentence, in the words that reviewers use")
    )
    was: FeatureName | None = Field(
        default=None, description="Its name before, so that it keeps its incidents and corrections"
    )
    runbook: PlainUrl | None = Field(default=None, description="Its pages link to this")


def _distinct(features: list[FeatureConfig]) -> list[FeatureConfig]:
    refuse_repeats((each.name for each in features), "a feature")
    taken = {each.name for each in features}
    for index, feature in enumerate(features):
        if feature.name in CATCH_ALLS:
            raise PlacedError("that name is reserved", index, "name")
        if feature.was and feature.was != feature.name:
            if feature.was in taken:
                raise PlacedError(f"{feature.was!r} is still the name, or old name, of another feature", index, "was")
            taken.add(feature.was)
    return features


FeatureList = Annotated[list[FeatureConfig], Field(min_length=1, max_length=MAX_FEATURES), AfterValidator(_distinct)]


class FeaturesFile(Strict):
    features: FeatureList

    @model_validator(mode="before")
    @classmethod
    def _bare_list(cls, value: Any) -> Any:
        return {"features": value} if isinstance(value, list) else value


def load_features(path: Path) -> list[Feature]:
    return [Feature(each.name, each.definition) for each in load_yaml(path, FeaturesFile).features]
