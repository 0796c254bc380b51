import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from gripewatch.cli.options import App, ById, ReviewName, review_number
from gripewatch.console import progress_bar, say
from models.errors import BadInputError, GripewatchError
from models.records import FEWEST_DAYS_KEPT, MOST_DAYS_KEPT

deleting = typer.Typer(no_args_is_help=True, help="Delete a review or an app, for good.")

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]

_LONGEST_SHOWN = 200


def backup(
    file: Annotated[Path, typer.Argument(help="Where to write it. An earlier backup there is replaced.")],
) -> None:
    """Save the whole database to a file, whether or not gripewatch is running."""
    from gripewatch.operations.backups.saving import back_up
    from gripewatch.stack.lone_database import reachable_database

    if file == Path("-"):
        raise BadInputError("a backup goes to a file, not to standard output")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the unfinished file is removed
    with reachable_database(), progress_bar("Backing up") as progress:
        manifest = back_up(file, progress)
    size = f"{file.stat().st_size / 1e6:,.1f} MB"
    say(f"Saved {manifest.reviews:,} reviews and all that goes with them to {file} ({size}).")


def restore(
    file: Annotated[Path, typer.Argument(help="Made by `backup`, of this or any earlier version.")],
    replace: Annotated[bool, typer.Option("--replace", help="Delete what the database holds now.")] = False,
    yes: Yes = False,
) -> None:
    """Load a backup, all or nothing, into the embedded database or DATABASE_URL."""
    from gripewatch.operations.backups import restoring
    from gripewatch.operations.backups.archive import checked_archive
    from gripewatch.stack.lone_database import reachable_database

    with checked_archive(file) as (archive, manifest), reachable_database(create=True) as was_running:
        made = f"the backup of {manifest.made_at.isoformat(timespec='seconds')}"
        if replace and (held := restoring.what_would_be_lost()):
            _confirm(f"Replace {held} with {made}?", yes)
        with progress_bar("Restoring") as progress:
            unsent = restoring.restore(archive, manifest, replace, progress)
    say(f"Restored {manifest.reviews:,} reviews and all that goes with them, from {made}.")
    if unsent:
        say(f"Notices that had not been sent yet, and will be: {unsent:,}.")
    if not was_running:
        say("Start gripewatch with `gripewatch up`.")


def prune(
    keep_days: Annotated[int, typer.Option(max=MOST_DAYS_KEPT, help=f"At least {FEWEST_DAYS_KEPT}.")],
    app: Annotated[str | None, typer.Argument(help="The app's name. By default, every app.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count them.")] = False,
    yes: Yes = False,
) -> None:
    """Delete old reviews, once. They are not taken in again. An app's `keep_days` does this every day."""
    from gripewatch.operations.deleting import old_reviews
    from gripewatch.stack.lone_database import reachable_database
    from workers.deleting import retention

    if keep_days < FEWEST_DAYS_KEPT:
        raise BadInputError(
            f"--keep-days must be at least {FEWEST_DAYS_KEPT}, which is how far the detector looks back"
        )
    with reachable_database():
        found = old_reviews(app, keep_days)
        for each in found:
            say(f"{each.app}: {each.count:,} reviews were written before {each.horizon.isoformat(timespec='minutes')}")
        if dry_run:
            return
        total, done = sum(each.count for each in found), 0
        _confirm(f"Delete {total:,} reviews, and take in none that old again?", yes)
        with progress_bar("Deleting") as progress:
            for count in (count for each in found for count in retention.prune(each.app_id, each.horizon)):
                done += count
                progress(done / max(total, 1))
    say(f"Deleted {done:,} reviews.")


@deleting.command("review")
def delete_review(app: App, review: ReviewName, by_id: ById = False, yes: Yes = False) -> None:
    """Delete a review with its earlier texts and every quote of it. It is not taken in again."""
    from gripewatch.operations import deleting
    from gripewatch.stack.lone_database import reachable_database

    with reachable_database():
        number = review_number(app, review, by_id)
        shown = " ".join(deleting.review_text(app, number).split())[:_LONGEST_SHOWN]
        _confirm(f"Delete review {number} of {app}, “{shown}”?", yes)
        deleting.delete_review(app, number)
    say(f"Deleted review {number}.")


@deleting.command("app")
def delete_app(app: App, yes: Yes = False) -> None:
    """Delete an app with its reviews, features and incidents. What is open in a channel is closed there."""
    from gripewatch.operations import deleting
    from gripewatch.stack.lone_database import reachable_database

    with reachable_database() as was_running:
        total, done = deleting.review_count(app), 0
        _confirm(f"Delete {app}, with its {total:,} reviews?", yes)
        with progress_bar("Deleting") as progress:

            def advance(count: int) -> None:
                nonlocal done
                done += count
                progress(done / max(total, 1))

            closing = deleting.delete_app(app, advance)
    say(f"Deleted {app}. If a config file names it, take it out, or the next `apply` adds it again.")
    if closing:
        say(f"What it had open in a channel is closed {'now' if was_running else 'when gripewatch next runs'}.")


def _confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise BadInputError(f"{question} There is no terminal to ask on; add --yes. Nothing was changed.")
    say(question)
    if not typer.confirm("This cannot be undone. Go on?", err=True):
        raise GripewatchError("nothing was changed")
