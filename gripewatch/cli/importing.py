import gc
import sys
from typing import Annotated

import typer

from gripewatch.cli.options import App, Columns, DayFirst, Encoding, File, Timezone, open_file
from gripewatch.console import say, show_json_lines
from models.records import SourceName
from producers.records import record_of


def import_file(
    app: App,
    file: File,
    source: Annotated[
        SourceName | None,
        typer.Option(help="Whose history this is. By default the store that the layout shows, else the pushed feed."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only print the review records. Needs no servers.")
    ] = False,
    columns: Columns = None,
    timezone: Timezone = None,
    day_first: DayFirst = None,
    encoding: Encoding = None,
) -> None:
    """Store a file's reviews and queue them for scoring.

    Importing a file again adds nothing twice. Bad rows are listed, the rest are stored, and the exit status is then 2.
    """
    with open_file(file, columns, timezone, day_first, encoding, timed=not dry_run) as opened:
        if dry_run:
            for chunk in opened.chunks(1000, "Reading"):
                show_json_lines(map(record_of, chunk))
            return
        from gripewatch.operations.importing import IMPORT_CHUNK, app_id_of, import_reviews, is_polled

        # Rows form no cycles, so frequent collection is wasted; and the writer must not queue for its turn to run.
        gc.set_threshold(1_000_000)
        sys.setswitchinterval(0.0002)
        source = source or opened.source
        app_id = app_id_of(app)
        if source is not SourceName.PUSHED and not is_polled(app_id, source):
            say(f"{app} does not poll {source}. If you push its reviews, import with --source pushed.")
        tally = import_reviews(app_id, source, opened.layout, opened.chunks(IMPORT_CHUNK, "Importing"))
        say(
            f"{app} ({source}): {tally.new:,} new, {tally.edited:,} edited, {tally.known:,} already known, "
            f"{tally.without_text:,} without text, {opened.refused:,} refused"
            + f", {tally.deleted:,} left out as deleted or too old to keep"
            * bool(tally.deleted)
        )
