from typing import Annotated

import typer

from gripewatch.cli.options import App, AsJson
from gripewatch.console import say, show, show_json, show_table
from models.errors import BadInputError

app = typer.Typer(no_args_is_help=True, help="Look at a label set's versions, roll it back, or start a new one.")


@app.command("show")
def show_features(name: App) -> None:
    """Print an app's features as a features file, with any edits."""
    from gripewatch.operations.label_sets import features_file, labels_of

    show(features_file(labels_of(name).features).rstrip())


@app.command()
def history(name: App, as_json: AsJson = False) -> None:
    """List the versions, and how the last attempt to learn from corrections went."""
    from gripewatch.operations.label_sets import labels_of

    labels = labels_of(name)
    if as_json:
        show_json({"versions": labels.versions, "learning": labels.learning})
        return
    rows = [
        (
            str(each.version),
            each.created_at.isoformat(timespec="seconds"),
            each.state,
            each.origin,
            "; ".join(each.changes),
        )
        for each in labels.versions
    ]
    show_table(("Version", "Made", "State", "How", "Changes"), rows)
    if labels.learning:
        show(f"\n{labels.learning}")


@app.command("roll-back")
def roll_back(
    name: App, version: Annotated[int | None, typer.Argument(help="By default, the one before the newest.")] = None
) -> None:
    """Go back to an earlier version's features, and to what it had learned."""
    from gripewatch.operations import label_sets

    say(f"Rolled back, as version {label_sets.roll_back(name, version)}. It goes live once the baseline is rescored.")


@app.command()
def starter(kind: Annotated[str, typer.Argument(help="Such as video-meetings, note-taking or banking.")]) -> None:
    """Print a ready-made label set as a features file. Needs no servers."""
    from gripewatch.operations.first_use.config_text import starter_file
    from gripewatch.operations.first_use.label_sets import kinds

    if kind not in kinds():
        raise BadInputError(f"the kind must be one of {', '.join(kinds())}, not {kind!r}")
    show(starter_file(kind).rstrip())
