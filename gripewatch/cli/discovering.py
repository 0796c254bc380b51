from pathlib import Path
from typing import Annotated, Any

import typer

from gripewatch.cli.options import AsJson, Columns, DayFirst, Encoding, OptionalFile, open_file
from gripewatch.console import say, show, show_json
from models.errors import BadInputError

_LONGEST_EXAMPLE = 110


def discover(
    file: OptionalFile = None,
    features: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The label set to add to. Without it, a whole one is drafted.")
    ] = None,
    app: Annotated[str | None, typer.Option(metavar="NAME", help="Use this stored app's reviews and features.")] = None,
    as_json: AsJson = False,
    columns: Columns = None,
    day_first: DayFirst = None,
    encoding: Encoding = None,
) -> None:
    """Propose features for the complaints that fit none, as YAML that is ready to paste."""
    if bool(file) == bool(app) or (app and features):
        raise BadInputError("give either FILE, with or without --features, or --app")
    from gripewatch.operations.discovering import discover_in_app, discover_in_reviews, draft_label_set
    from models.features import load_features

    if file is None:
        _show(discover_in_app(str(app)), as_json)
        return
    label_set = load_features(features) if features else None
    with open_file(file, columns, None, day_first, encoding, timed=False) as opened:
        reviews = (review for chunk in opened.chunks(10_000, "Reading") for review in chunk)
        _show(discover_in_reviews(reviews, label_set) if label_set else draft_label_set(reviews), as_json)


def _show(proposals: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        show_json({"features": proposals})
    elif proposals:
        show("\n".join(["features:", *(f"  {line}" for proposal in proposals for line in _as_yaml(proposal))]))
    if not proposals:
        say("Nothing to propose: no three complaints that fit no feature are about one thing.")
    elif not any(proposal["reviews"] for proposal in proposals):
        say("Too few complaints to find features in, so these are only the ones that any app has.")


def _as_yaml(proposal: dict[str, Any]) -> list[str]:
    import yaml

    feature = {key: proposal[key] for key in ("name", "definition")}
    lines = yaml.safe_dump([feature], allow_unicode=True, sort_keys=False, width=1000).splitlines()
    if not proposal["reviews"]:
        return [*lines, "  # Few complain of it yet, but any app should watch it."]
    # YAML refuses some characters even in a comment.
    examples = ("".join(filter(str.isprintable, text)) for text in proposal["examples"])
    comments = [f"  #   {text[:_LONGEST_EXAMPLE]}{'…' * (len(text) > _LONGEST_EXAMPLE)}" for text in examples]
    return [*lines, f"  # {proposal['reviews']:,} reviews, such as:", *comments]
