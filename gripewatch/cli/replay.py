from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gripewatch.cli.assessing import show_detectability
from gripewatch.cli.notices import show_incident
from gripewatch.cli.options import (
    AsJson,
    Columns,
    DayFirst,
    Encoding,
    Model,
    OptionalFeatures,
    OptionalFile,
    ScorerName,
    SingleLabel,
    Template,
    Timezone,
    open_file,
)
from gripewatch.console import progress_bar, show, show_json, show_table
from gripewatch.operations.scoring import chunk_size, findings_for
from models.errors import BadInputError
from models.records import DEFAULT_FALSE_PAGES_PER_MONTH, ScorerChoice
from workers.alerting.notices import headline
from workers.scoring.loading import load_scorer

if TYPE_CHECKING:
    from workers.alerting.replay import Replay


def replay(
    file: OptionalFile = None,
    features: OptionalFeatures = None,
    app: Annotated[
        str | None, typer.Option(metavar="NAME", help="Replay this app's stored history instead of a file.")
    ] = None,
    false_pages_per_month: Annotated[
        float | None,
        typer.Option(
            min=0.001, max=30, help=f"The budget. By default the app's own, or {DEFAULT_FALSE_PAGES_PER_MONTH}."
        ),
    ] = None,
    chart: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw it to a .png, .svg or .pdf file.")] = None,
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
    """List the pages that a history would have sent had it arrived live, beside Sentry's rule and EARS."""
    from gripewatch.operations import replay as operation
    from models.features import load_features
    from workers.alerting import replay as detection

    if chart and chart.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise BadInputError(f"--chart takes a file that ends in .png, .svg or .pdf, not {chart}")
    if app and not file and not features:
        _report(detection.replay_app(app, false_pages_per_month), as_json, chart)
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
        _report(
            detection.replay(history, quoter, false_pages_per_month or DEFAULT_FALSE_PAGES_PER_MONTH), as_json, chart
        )


def _report(result: Replay, as_json: bool, chart: Path | None) -> None:
    from workers.alerting.periods import MONTH, moment

    start, end = result.history.at[[0, -1]].tolist()
    if as_json:
        show_json(result.report())
    else:
        for incident in result.incidents:
            show_incident(f"{incident['paged_at']}  {headline(incident)}", incident)
            ended = (
                f"{incident['resolved_at']} ({incident['ending']})" if incident["ending"] else "not by the last review"
            )
            show(f"  Ended: {ended}, with {incident['complaints_in_all']} complaints in all\n")
        show_detectability(result.detectability)
        show(f"\nFrom {len(result.history.at):,} reviews, {moment(start):%Y-%m-%d} to {moment(end):%Y-%m-%d}:")
        counts = {"gripewatch": len(result.pages)} | {name: len(pages) for name, pages in result.rivals.items()}
        months = max((end - start) / MONTH, 1)
        show_table(
            ("Rule", "Pages", "A month"),
            [(name, str(count), f"{count / months:.2f}") for name, count in counts.items()],
        )
    if chart:
        from gripewatch.operations.chart import draw_replay

        draw_replay(result, chart)
