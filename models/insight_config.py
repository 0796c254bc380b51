"""The schema of the config file's `insight` section."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from models.records import Intent
from models.schema import ModelName, PlainUrl, Strict
from models.secrets import Secret

INSIGHT_SETTING = "insight"
MASK, REVIEW = "[MASK]", "{review}"


def _is_a_cloze(template: str) -> str:
    if template.count(REVIEW) != 1 or MASK not in template:
        raise ValueError(f"needs {REVIEW} once and {MASK} at least once, as in '{REVIEW}. It is {MASK}.'")
    return template


_Words = Annotated[list[Annotated[str, Field(min_length=1, max_length=50)]], Field(min_length=1, max_length=100)]


class ProposerConfig(Strict):
    """A generative model on this machine or, with a URL, behind an OpenAI-compatible endpoint."""

    model: ModelName = Field(description="A name on the Hugging Face hub, a folder, or a name at the endpoint")
    url: PlainUrl | None = Field(default=None, description="The base URL of an OpenAI-compatible endpoint")
    key: Secret | None = Field(default=None, description="For that endpoint")

    @model_validator(mode="after")
    def _key_needs_a_url(self) -> Self:
        if self.key and not self.url:
            raise ValueError("a key is for an endpoint, so it needs a url")
        return self


class IntentConfig(Strict):
    model: ModelName | None = Field(default=None, description="Another masked language model")
    template: Annotated[str, Field(max_length=500), AfterValidator(_is_a_cloze)] | None = Field(
        default=None, description="With `{review}` once and `[MASK]` at least once"
    )
    words: dict[Intent, _Words] = Field(
        default_factory=dict, description="Label words by intent. One that is left out keeps its usual ones"
    )


class InsightConfig(Strict):
    enabled: bool = Field(default=True, description="Whether a page is followed by what its reviews say")
    proposer: ProposerConfig | None = Field(
        default=None, description="A generative model, in place of the default proposer"
    )
    verifier: ModelName | None = Field(default=None, description="Another entailment model")
    intents: IntentConfig = Field(default=IntentConfig(), description="How a review's intent is read")
