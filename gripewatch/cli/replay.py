from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gripewatch.cli.notices import show_incident
from gripewatch.cli.options import (
    FEATURES_HELP,
    FILE_HELP,
    AsJson,
    Columns,
    DayFirst,
    Encoding,
    Model,
    ScorerName,
    SingleLabel,
    Template,
    Timezone,
    open_file,
)
from gripewatch.console import progress_bar, show, show_json
from gripewatch.operations.scoring import chunk_size, findings_for
from models.errors import BadInputError
from models.records import DEFAULT_FALSE_PAGES_PER_MONTH, ScorerChoice
from workers.scoring.loading import load_scorer

if TYPE_CHECKING:
    from gripewatch.operations.replay import Replay


def replay(
    file: Annotated[Path | None, typer.Argument(help=FILE_HELP, allow_dash=True, readable=False)] = None,
    features: Annotated[Path | None, typer.Option(metavar="FILE", help=FEATURES_HELP)] = None,
    app: Annotated[
        str | None, typer.Option(metavar="NAME", help="Replay this app's stored history instead of a file.")
    ] = None,
    false_pages_per_month: Annotated[
        float | None,
        typer.Option(
            min=0.001, max=30, help=f"The budget. By default the app's own, or {DEFAULT_FALSE_PAGES_PER_MONTH}."
        ),
    ] = None,
    as_json: AsJson = False,
    scorer_name: ScorerName = "default",
    model: Model = None,
    template: Template = None,
    single_label: SingleLabel = False,
    columns: Columns = None,
    timezone: Timezone = None,
    day_first: DayFirst = None,
    encoding: Encoding = None,
) -> None:
    """List the pages that a history of reviews would have sent, had it arrived live."""
    from gripewatch.operations import replay as operation
    from models.features import load_features

    if app and not file and not features:
        _report(operation.replay_app(app, false_pages_per_month), as_json)
        return
    if app or not file or not features:
        raise BadInputError("give either FILE with --features, or --app")
    label_set = load_features(features)
    with open_file(file, columns, timezone, day_first, encoding, timed=True) as opened:
        entries = operation.distinct_reviews(opened.chunks(10_000, "Reading"))
        scorer = load_scorer(ScorerChoice(scorer_name, model, template, single_label))
        score = partial(findings_for, scorer, features=label_set)
        with progress_bar("Scoring") as progress:
            history, quoter = operation.scored_history(
                entries, opened.source, label_set, score, chunk_size(scorer_name), progress
            )
        _report(operation.replay(history, quoter, false_pages_per_month or DEFAULT_FALSE_PAGES_PER_MONTH), as_json)


def _report(result: "Replay", as_json: bool) -> None:
    from workers.alerting.notices import topic
    from workers.alerting.periods import moment

    first, last = moment(int(result.history.at[0])), moment(int(result.history.at[-1]))
    if as_json:
        span = {"reviews": len(result.history.at), "from": first.isoformat(), "until": last.isoformat()}
        show_json({"incidents": result.incidents} | span)
        return
    for incident in result.incidents:
        headline = f"complaints {topic(incident)}: {incident['observed']} against {incident['expected']:g} expected"
        show_incident(f"{incident['paged_at']}  {headline}", incident)
        ended = f"{incident['resolved_at']} ({incident['ending']})" if incident["ending"] else "not by the last review"
        show(f"  Ended: {ended}, with {incident['complaints_in_all']} complaints in all\n")
    pages = len(result.incidents)
    show(
        f"{pages} page{'s' * (pages != 1)} from {len(result.history.at):,} reviews, {first:%Y-%m-%d} to {last:%Y-%m-%d}."
    )
