import os
import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from shlex import quote
from typing import Annotated

import typer

from gripewatch.cli.options import Columns, DayFirst, Encoding, open_file
from gripewatch.console import say, show
from models.errors import BadInputError, GripewatchError
from models.records import Review, SourceName

_DEFAULT_CONFIG = Path("gripewatch.yaml")
_SOURCES = "Sources"


def _source_option(text: str, metavar: str) -> object:
    return typer.Option(help=text, metavar=metavar, rich_help_panel=_SOURCES)


def init(
    targets: Annotated[
        list[str],
        typer.Argument(metavar="URL_OR_FILE", help="The app's page in each store, or an export of its reviews."),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The config to write.")
    ] = _DEFAULT_CONFIG,
    name: Annotated[str | None, typer.Option(help="The app's name. By default, from the URL or the file.")] = None,
    kind: Annotated[
        str | None, typer.Option(help="Which starter label set, such as banking or game. By default, a guess.")
    ] = None,
    webhook: Annotated[str | None, typer.Option(metavar="URL", help="Where pages go.")] = None,
    types: Annotated[
        list[str] | None,
        typer.Option(
            "--type",
            metavar="TYPE",
            rich_help_panel=_SOURCES,
            help="By default the store's own API. apple-feed and google-play-pages need no key. Repeatable.",
        ),
    ] = None,
    storefronts: Annotated[str | None, _source_option("For apple-feed, such as us,gb.", "CODES")] = None,
    languages: Annotated[str | None, _source_option("For google-play-pages, such as en,pt-BR.", "CODES")] = None,
    key: Annotated[str | None, _source_option("The API key's file.", "FILE")] = None,
    key_id: Annotated[str | None, _source_option("For app-store-connect.", "ID")] = None,
    issuer_id: Annotated[str | None, _source_option("For app-store-connect, with a team key.", "ID")] = None,
    columns: Columns = None,
    day_first: DayFirst = None,
    encoding: Encoding = None,
) -> None:
    """Write a commented config and a starter label set for an app.

    In a terminal it asks for what the options leave open. It uses no network, and never overwrites a file.
    """
    from gripewatch.operations.first_use.choices import Given, choose_sources
    from gripewatch.operations.first_use.config_text import write_first_files
    from gripewatch.operations.first_use.label_sets import guess_kind, kinds
    from gripewatch.operations.first_use.listings import app_name, listing_at
    from producers.stores.registry import STORES

    if output.exists():
        raise BadInputError(f"{output} exists already; name another file with --output")
    if kind is not None and kind not in kinds():
        raise BadInputError(f"--kind must be one of {', '.join(kinds())}, not {kind!r}")
    listings = [listing for target in dict.fromkeys(targets) if (listing := listing_at(target))]
    exports = [_export(target) for target in targets if not listing_at(target)]
    texts = [text for path in exports for text in _some_texts(path, columns, day_first, encoding)]

    guessed_name = listings[0].name if listings else app_name(exports[0].name.partition(".")[0])
    name = _checked("--name", name if name is not None else _ask("The app's name", guessed_name, ()))
    on_steam = any(listing.source is SourceName.STEAM for listing in listings)
    kind = kind or _ask("The kind of app", "game" if on_steam else guess_kind(texts or [guessed_name]), kinds())
    fields = {"storefronts": storefronts, "languages": languages, "key": key, "key_id": key_id, "issuer_id": issuer_id}
    sources = choose_sources(listings, Given(types or (), fields), _ask)
    webhook = webhook or _ask("A webhook's URL for pages (leave empty to fill in later)", "", ())

    features = write_first_files(output, name, kind, sources, _checked("--webhook", webhook) if webhook else None)
    say(f"Wrote {output}, and {features} with the starter label set for the kind {kind}. Next:")
    needs_key = any(STORES[source.type].needs for source in sources)
    say(f"  edit the features{', add a channel' * (not webhook)}{', fill in any key' * needs_key}")
    say(f"  gripewatch check {quote(str(output))}")
    say(f"  gripewatch up --config {quote(str(output))}")
    for path in exports:
        say(f"  gripewatch import {quote(name)} {quote(str(path))}   # in a second terminal")
    if exports:
        command = f"gripewatch discover {quote(str(exports[0]))} --features {quote(str(features))}"
        say(f"To find the features that it lacks: {command}")


def check(file: Annotated[Path, typer.Argument(help="A YAML config file.")] = _DEFAULT_CONFIG) -> None:
    """Validate a config, try each source with its credentials, and say who would be paged.

    It needs no servers, stores nothing and sends no notice. The exit status is 1 if a source or a secret fails.
    """
    from gripewatch.operations.config import read_config
    from gripewatch.operations.first_use.checking import Verdict, run_checks

    failures = 0
    for each in run_checks(read_config(file)):
        show(f"{each.verdict:8} {each.subject}: {each.message}")
        failures += each.verdict is Verdict.FAILED
    if failures:
        raise GripewatchError(f"{file} is valid, but {failures} check{'s' * (failures > 1)} failed")


def _ask(question: str, default: str, choices: Sequence[str]) -> str:
    if not _in_terminal():
        return default
    prompt = f"{question} ({', '.join(choices)})" if choices else question
    while True:
        answer: str = typer.prompt(prompt, default=default, show_default=bool(default), err=True).strip()
        if not choices or answer in choices:
            return answer
        say(f"{answer!r} is not one of those.")


def _in_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def _export(target: str) -> Path:
    if not os.path.exists(target):  # noqa: PTH110 (a long URL makes `Path.exists` raise)
        raise BadInputError(f"{target} is neither a file nor an app's page on Google Play, the App Store or Steam")
    return Path(target)


def _some_texts(path: Path, columns: list[str] | None, day_first: bool | None, encoding: str | None) -> list[str]:
    from gripewatch.operations.first_use.label_sets import REVIEWS_TO_GUESS_FROM

    with open_file(path, columns, None, day_first, encoding, timed=False) as opened:
        return [row.text for row in islice(opened.file, REVIEWS_TO_GUESS_FROM) if isinstance(row, Review) and row.text]


def _checked(option: str, value: str) -> str:
    from pydantic import TypeAdapter, ValidationError

    from models.schema import Name, PlainUrl

    try:
        TypeAdapter({"--name": Name, "--webhook": PlainUrl}[option]).validate_python(value)
    except ValidationError as error:
        raise BadInputError(f"{option} {error.errors()[0]['ctx']['error']}") from None
    return value
