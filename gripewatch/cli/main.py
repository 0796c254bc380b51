"""The command line. Commands import what they need when they run, so that `--help` is quick."""

import atexit
import gc
import os
import sys
import traceback
from collections.abc import Callable
from typing import Annotated

import typer

from gripewatch.cli import (
    assessing,
    channels,
    config,
    correcting,
    data,
    describing,
    discovering,
    doctor,
    evaluating,
    first_use,
    importing,
    incidents,
    labels,
    replay,
    report,
    scoring,
    stack,
    status,
    tokens,
)
from gripewatch.console import say, show
from models.errors import BadInputError, GripewatchError
from models.redaction import redacted
from models.settings import settings

_Panel = dict[str, Callable[..., None]]
_COMMANDS: dict[str, _Panel] = {
    "Get started": {"demo": stack.demo, "init": first_use.init, "check": first_use.check, "doctor": doctor.doctor},
    "Watch": {
        "up": stack.up,
        "apply": config.apply,
        "import": importing.import_file,
        "status": status.status,
        "retry": status.retry,
    },
    "On call": {
        "incidents": incidents.incidents,
        "incident": incidents.incident,
        "acknowledge": incidents.acknowledge,
        "silence": incidents.silence,
        "resolve": incidents.resolve,
        "mark-false": incidents.mark_false,
    },
    "Analyse": {
        "score": scoring.score,
        "evaluate": evaluating.evaluate,
        "replay": replay.replay,
        "report": report.report,
        "describe": describing.describe,
        "discover": discovering.discover,
        "detectability": assessing.detectability,
        "release": assessing.release,
    },
    "Improve the labels": {"suggest": correcting.suggest, "correct": correcting.correct, "learn": correcting.learn},
    "Stored data": {"backup": data.backup, "restore": data.restore, "prune": data.prune},
    "Production": {
        "run": stack.run,
        "migrate": stack.migrate,
        "fetch-models": stack.fetch_models,
        "health": stack.health,
    },
}

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode="markdown"
)
for _panel, _commands in _COMMANDS.items():
    for _name, _command in _commands.items():
        app.command(_name, rich_help_panel=_panel)(_command)
app.add_typer(tokens.app, name="token", rich_help_panel="Production")
app.add_typer(data.deleting, name="delete", rich_help_panel="Stored data")
app.add_typer(labels.app, name="labels", rich_help_panel="Improve the labels")
app.add_typer(channels.app, name="channels", rich_help_panel="Watch")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        show(version("gripewatch"))
        raise typer.Exit


@app.callback()
def _gripewatch(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Pages a mobile team when complaints about one feature of their app spike in store reviews."""


def main() -> None:
    # The collector would otherwise walk every imported module again and again, and once more on leaving.
    gc.set_threshold(50_000)
    atexit.register(_skip_the_last_collection)
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]  # a review may not fit the locale
    try:
        app(prog_name="gripewatch")
    except GripewatchError as error:
        say(redacted(f"error: {error}"))
        sys.exit(2 if isinstance(error, BadInputError) else 1)
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except Exception as error:
        trouble = _database_trouble(error)
        say(redacted(f"error: {trouble}" if trouble else traceback.format_exc()))
        sys.exit(1)


def _skip_the_last_collection() -> None:
    if "triton" not in sys.modules:  # torch's CUDA build brings it, and it lists what is left as leaks
        gc.freeze()


def _database_trouble(error: Exception) -> str | None:
    from psycopg2 import InterfaceError, OperationalError
    from psycopg2.errors import UndefinedTable

    cause = getattr(error, "orig", error)
    if isinstance(cause, UndefinedTable):
        return "the database is not set up; run `gripewatch migrate`"
    if not isinstance(cause, OperationalError | InterfaceError):
        return None
    if settings().own_database_url or "connection to server" not in str(cause):
        return f"Postgres: {cause}".strip()
    return f"gripewatch is not running on {settings().home}; start it with `gripewatch up`"
