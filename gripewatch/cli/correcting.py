from typing import Annotated

import typer

from gripewatch.cli.options import App, AsJson, ById, ReviewName, review_number
from gripewatch.console import say, show, show_json

_LONGEST_SHOWN = 400


def correct(
    app: App,
    review: ReviewName,
    feature: Annotated[str, typer.Argument(help="The feature's name.")],
    complains: Annotated[
        bool, typer.Option("--about/--not-about", help="Whether the review complains about the feature.")
    ] = True,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Take an earlier correction back.")] = False,
    by_id: ById = False,
) -> None:
    """Mark a review as complaining, or not, about a feature. It holds at once, and the scorer learns from it."""
    from gripewatch.operations import corrections

    number = review_number(app, review, by_id)
    found = corrections.correct(app, number, feature, None if withdraw else complains)
    outcome = "will be scored again" if withdraw else f"now complains about: {', '.join(found) or 'no feature'}"
    say(f"Review {number} {outcome}.")


def suggest(
    app: App, limit: Annotated[int, typer.Option(min=1, max=200, help="How many.")] = 20, as_json: AsJson = False
) -> None:
    """List the reviews that are most worth correcting: doubtful complaints, and those that got no feature."""
    from gripewatch.operations.corrections import worth_correcting

    suggestions = worth_correcting(app, limit)
    if as_json:
        show_json({"suggestions": suggestions})
        return
    for each in suggestions:
        show(f"{each.review_id}: {f'about {each.feature}?' if each.feature else 'about which feature?'}")
        show(f"  > {' '.join(each.text.split())[:_LONGEST_SHOWN]}")
    say("Answer with `gripewatch correct`." if suggestions else "There are no complaints to correct yet.")


def learn(app: App) -> None:
    """Learn from an app's corrections now. This also happens by itself, a few minutes after a correction."""
    from gripewatch.operations.corrections import learn_now

    say(learn_now(app))
