"""The options that stand for the config file's `insight` section."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gripewatch.console import say
from models.errors import BadInputError
from models.records import Intent

if TYPE_CHECKING:
    from models.insight_config import InsightConfig

KEY_VARIABLE = "GRIPEWATCH_PROPOSER_KEY"
_MODELS, _INTENTS = "Models", "Intents"


def _option(metavar: str, panel: str, text: str) -> Any:
    return typer.Option(metavar=metavar, rich_help_panel=panel, help=text)


Proposer = Annotated[
    str | None, _option("NAME", _MODELS, "Propose with this generative model from the hub, or a folder.")
]
ProposerUrl = Annotated[
    str | None,
    _option("URL", _MODELS, f"Ask that model at this OpenAI-compatible base URL, with any key in {KEY_VARIABLE}."),
]
Verifier = Annotated[str | None, _option("NAME", _MODELS, "Verify with this entailment model.")]

Intents = Annotated[
    bool,
    typer.Option(
        "--intents", rich_help_panel=_INTENTS, help="Add each intent: bug, feature request, praise, question or other."
    ),
]
IntentTemplate = Annotated[str | None, _option("TEXT", _INTENTS, "With {review} and `[MASK]`.")]
IntentWords = Annotated[
    list[str] | None,
    _option("INTENT=WORDS", _INTENTS, "An intent's label words, as in `bug=crash,glitch`. Repeatable."),
]
IntentModel = Annotated[str | None, _option("NAME", _INTENTS, "Another masked language model.")]


def intent_reading(
    wanted: bool, template: str | None, words: Sequence[str], model: str | None
) -> Callable[[Sequence[str]], Sequence[Intent | None]]:
    """A function from texts to their intents, or to as many nothings if they are not wanted."""
    if not wanted:
        if template or words or model:
            raise BadInputError("--intent-template, --intent-words and --intent-model need --intents")
        return lambda texts: [None] * len(texts)
    pairs = [each.partition("=") for each in words]
    if not all(equals for _, equals, _ in pairs):
        raise BadInputError("--intent-words takes INTENT=WORDS, such as bug=crash,glitch")
    label_words = {intent.strip(): listed.split(",") for intent, _, listed in pairs}
    options = {name: f"--intent-{name}" for name in ("template", "words", "model")}
    config = checked(options, intents={"template": template, "words": label_words, "model": model})
    from workers.insight.intents import IntentReader
    from workers.insight.sampling import is_mostly_english

    reader, is_settled = IntentReader(config.intents), bool(model)

    def read(texts: Sequence[str]) -> list[Intent]:
        nonlocal is_settled
        if not is_settled and not is_mostly_english(texts):
            say("The default intent model reads English; for these reviews, try another with --intent-model.")
        is_settled = True
        return reader.intents(texts)

    return read


def checked(options: dict[str, str], **settings: Any) -> InsightConfig:
    """`options` names the option behind each setting."""
    from pydantic import ValidationError

    from models.insight_config import InsightConfig

    try:
        return InsightConfig.model_validate(settings, context={"folder": Path()})
    except ValidationError as error:
        fault = error.errors()[0]
        option = next(options[part] for part in reversed(fault["loc"]) if isinstance(part, str) and part in options)
        raise BadInputError(f"{option}: {fault['msg'].removeprefix('Value error, ')}") from None
