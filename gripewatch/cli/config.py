from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gripewatch.cli.options import AsJson
from gripewatch.console import progress_bar, say, show, show_json
from models.errors import BadInputError, ModelError
from models.records import ScorerChoice

if TYPE_CHECKING:
    from gripewatch.operations.preview import Preview

_MOVES_SHOWN = 10


def apply(
    file: Annotated[Path, typer.Argument(help="A YAML config file.")],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show which reviews would move, and which past pages would change.")
    ] = False,
    overwrite_edits: Annotated[
        bool, typer.Option("--overwrite-edits", help="Undo edits and roll-backs of features made since the last apply.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Load a config file into the running gripewatch, all or nothing.

    An app that the file leaves out is paused, never deleted.
    """
    from gripewatch.operations.config import OnEdits, apply_config, newly_worded, read_config
    from gripewatch.operations.preview import preview_config, warnings_about

    config, on_edits = read_config(file), OnEdits.OVERWRITE if overwrite_edits else OnEdits.REFUSE
    if dry_run:
        with progress_bar("Rescoring") as progress:
            previews = list(preview_config(config, on_edits, progress))
        if as_json:
            show_json({"apps": previews})
        for preview in () if as_json else previews:
            _show_preview(preview)
        say("Nothing was applied.")
        return
    if as_json:
        raise BadInputError("--json goes with --dry-run")
    # First, or loading the model here would take the CPU from the rescoring.
    for app in newly_worded(config):
        try:
            warnings = warnings_about(app.features, ScorerChoice(**app.scorer.model_dump()))
        except ModelError as error:
            warnings = [str(error)]
        for warning in warnings:
            say(f"{app.name}: warning: {warning}")
    for line in apply_config(config, on_edits):
        say(line)


def _show_preview(preview: Preview) -> None:
    show(f"{preview.app}: {'; '.join(preview.changes) or 'no change to its features or pages'}")
    for warning in preview.warnings:
        show(f"  Warning: {warning}")
    if not preview.reviews:
        return
    show(f"  {preview.moved_reviews:,} of the newest {preview.reviews:,} reviews would move.")
    for move in preview.moves[:_MOVES_SHOWN]:
        show(f"  {move.feature}: {move.before:,} complaints now; {move.gained:,} would join, {move.lost:,} leave")
        for mark, examples in ("+", move.gained_examples), ("-", move.lost_examples):
            for text in examples:
                show(f"    {mark} {' '.join(text.split())}")
    if rest := preview.moves[_MOVES_SHOWN:]:
        show(f"  Also: {', '.join(f'{each.feature} +{each.gained} -{each.lost}' for each in rest)}")
    appearing, vanishing = preview.pages_appearing, preview.pages_vanishing
    show(f"  Past pages: {len(appearing)} would appear, {len(vanishing)} vanish and {preview.pages_kept} stay.")
    for mark, pages in ("+", appearing), ("-", vanishing):
        for page in pages:
            show(f"    {mark} {page.at.isoformat()}  {', '.join(page.features)}")
