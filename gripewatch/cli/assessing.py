from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from gripewatch.cli.options import App, AsJson
from gripewatch.console import show, show_json, show_table
from workers.alerting.notices import span

if TYPE_CHECKING:
    from workers.alerting.detectability import Detectability

_EXIT_STATUS = {"no worse": 0, "worse": 3, "short of evidence": 4}


def detectability(app: App, as_json: AsJson = False) -> None:
    """Show how soon a fivefold rise in each feature would page, the store's delay included."""
    from gripewatch.operations.assessing import app_detectability

    features = app_detectability(app)
    if as_json:
        show_json({"features": features})
    else:
        show_detectability(features)


def release(
    app: App, version: Annotated[str, typer.Argument(help="As the reviews give it.")], as_json: AsJson = False
) -> None:
    """Judge one version against those before it, feature by feature.

    The exit status is 3 if a feature is worse, else 4 if one is short of evidence, else 0.
    """
    from gripewatch.operations.assessing import app_release_verdicts
    from workers.alerting.releases import Verdict

    features = sorted(app_release_verdicts(app, version), key=lambda each: list(Verdict).index(each.verdict))
    worst = features[0]
    if as_json:
        show_json({"version": version, "verdict": worst.verdict, "features": [asdict(each) for each in features]})
    else:
        rows = [
            (
                each.feature,
                each.verdict,
                _share(each.complaints, each.reviews),
                _share(each.complaints_before, each.reviews_before),
            )
            for each in features
        ]
        show_table(("Feature", "Verdict", "This version", "Before"), rows)
        evidence = f"on {worst.reviews:,} reviews against {worst.reviews_before:,} before it"
        show(f"\n{app} {version}: {worst.verdict}, {evidence}.")
    raise typer.Exit(_EXIT_STATUS[worst.verdict])


def show_detectability(features: list[Detectability]) -> None:
    rows = [
        (each.feature, f"{each.complaints_per_day:g}", span(each.hours_to_page * 3600))
        for each in sorted(features, key=lambda each: -each.complaints_per_day)
        if each.hours_to_page
    ]
    if rows:
        show_table(("Feature", "Complaints a day", "A fivefold rise pages in"), rows)
    if quiet := [each.feature for each in features if not each.hours_to_page]:
        show(f"Too quiet for a fivefold rise to page within a week: {', '.join(quiet)}.")


def _share(complaints: int, reviews: int) -> str:
    return f"{complaints:,} ({complaints / max(reviews, 1):.1%})"
