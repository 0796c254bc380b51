import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gripewatch.cli import insight_options
from gripewatch.cli.options import AsJson, Columns, DayFirst, Encoding, OpenFile, open_file
from gripewatch.console import say, show, show_json
from models.errors import BadInputError

if TYPE_CHECKING:
    from gripewatch.operations.describing import Part
    from workers.insight.describing import Comparison

_OPTIONS = {"model": "--proposer", "url": "--proposer-url", "verifier": "--verifier"}


def describe(
    reviews: Annotated[
        str, typer.Argument(help="A file of reviews. With --app, a version, or days such as 2026-03-01..2026-03-07.")
    ],
    baseline: Annotated[str, typer.Argument(help="What to compare them with, given in the same way.")],
    app: Annotated[str | None, typer.Option(metavar="NAME", help="Compare two parts of this stored app.")] = None,
    as_json: AsJson = False,
    proposer: insight_options.Proposer = None,
    proposer_url: insight_options.ProposerUrl = None,
    verifier: insight_options.Verifier = None,
    columns: Columns = None,
    day_first: DayFirst = None,
    encoding: Encoding = None,
) -> None:
    """Say what some reviews report that a baseline does not, in short statements verified on held-out reviews."""
    if proposer_url and not proposer:
        raise BadInputError("--proposer-url needs --proposer, the name of a model there")
    if reviews == baseline == "-":
        raise BadInputError("only one of the two can be standard input")
    has_key = proposer_url and os.environ.get(insight_options.KEY_VARIABLE)
    key = {"env": insight_options.KEY_VARIABLE} if has_key else None
    generative = {"model": proposer, "url": proposer_url, "key": key} if proposer else None
    config = insight_options.checked(_OPTIONS, proposer=generative, verifier=verifier)

    if app:
        from gripewatch.operations.describing import stored_parts

        own, usual, applied = stored_parts(app, _part(reviews), _part(baseline))
        from workers.insight.describing import describe

        given = {name: value for name, value in config if value}
        _show(describe(own, usual, applied.model_copy(update=given)), as_json)
        return
    with ExitStack() as files:
        first, second = (
            files.enter_context(open_file(Path(path), columns, None, day_first, encoding, timed=False))
            for path in (reviews, baseline)
        )
        from workers.insight.describing import describe

        _show(describe(_texts(first), _texts(second), config), as_json)


def _texts(opened: OpenFile) -> Iterator[str]:
    return (review.text for chunk in opened.chunks(10_000, "Reading") for review in chunk)


def _part(text: str) -> Part:
    from gripewatch.operations.describing import Period
    from gripewatch.operations.searching import moment_in

    if ".." not in text:
        return text
    first, _, last = text.partition("..")
    try:
        period = Period(moment_in(first) if first else None, moment_in(last, is_end=True) if last else None)
    except ValueError, OverflowError:
        raise BadInputError(f"{text!a} is not a period such as 2026-03-01..2026-03-07") from None
    if period.start and period.end and period.start >= period.end:
        raise BadInputError(f"the period {text} ends before it starts")
    return period


def _show(comparison: Comparison, as_json: bool) -> None:
    if as_json:
        show_json(comparison)
    for each in [] if as_json else comparison.descriptions:
        show(f"{each.text}: {each.rate:.1%} of reviews, against {each.baseline_rate:.1%} (p = {each.p_value:g})")
        for example in each.examples:
            show(f"  > {example}")
    if comparison.remark:
        (say if as_json else show)(comparison.remark)
