from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gripewatch.cli import options
from gripewatch.console import progress_bar, say, show_table
from gripewatch.operations.scoring import chunk_size
from models.errors import BadInputError
from models.records import ScorerChoice
from workers.scoring.loading import load_scorer

if TYPE_CHECKING:
    from gripewatch.operations.report.tally import Tally


def report(
    file: options.OptionalFile = None,
    features: options.OptionalFeatures = None,
    app: Annotated[str | None, typer.Option(metavar="NAME", help="Report on this stored app instead.")] = None,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The page.")] = Path("report.html"),
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write each review's features as CSV.")] = None,
    since: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Only reviews from this day on.")] = None,
    scorer_name: options.ScorerName = "default",
    model: options.Model = None,
    columns: options.Columns = None,
    timezone: options.Timezone = None,
    day_first: options.DayFirst = None,
    encoding: options.Encoding = None,
) -> None:
    """Write one HTML page that maps reviews to features: complaints and other mentions, trends and quotes."""
    from gripewatch.operations.report import mapping
    from gripewatch.operations.report.writing import write_report
    from models.features import load_features

    paths = [path.resolve() for path in (file, features, output, csv) if path]
    if len(set(paths)) < len(paths):
        raise BadInputError("--output and --csv must not name a file that is read, or the same file")
    since = since and since.replace(tzinfo=UTC)
    if app and not file and not features:
        stored = mapping.active_label_set(app)
        with progress_bar("Mapping") as progress:
            tally = write_report(
                app, stored.feature_records(), mapping.map_stored(stored, since, progress), output, csv
            )
        _show(tally, output)
        return
    if app or not file or not features:
        raise BadInputError("give either FILE with --features, or --app")
    label_set = load_features(features)
    with options.open_file(file, columns, timezone, day_first, encoding, timed=False) as opened:
        reviews = mapping.counted_once(opened.chunks(10_000, "Reading"), since)
        scorer = load_scorer(ScorerChoice(scorer_name, model))
        with progress_bar("Mapping") as progress:
            mapped = mapping.map_reviews(scorer, reviews, label_set, chunk_size(scorer_name), progress)
            tally = write_report(file.name, label_set, mapped, output, csv)
        _show(tally, output)


def _show(tally: Tally, output: Path) -> None:
    rows = [(each.feature.name, f"{each.complaints.total:,}", f"{each.mentions.total:,}") for each in tally.features]
    show_table(("Feature", "Complaints", "Other mentions"), rows)
    say(f"Wrote {output}, on {tally.reviews.total:,} reviews with text.")
