"""Writes a report: one HTML page that needs nothing else, and each review's features as CSV."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from gripewatch.operations.report.mapping import Mapped
from gripewatch.operations.report.tally import Tally
from gripewatch.operations.spreadsheet import csv_lines
from models.errors import BadInputError
from models.records import Feature

_COLUMNS = ("id", "created_at", "rating", "version", "complaints", "other_mentions", "complains", "text")


def write_report(
    title: str, features: Sequence[Feature], reviews: Iterable[Mapped], page: Path, csv: Path | None
) -> Tally:
    tally = Tally(features)

    def rows() -> Iterator[Sequence[object]]:
        for each in reviews:
            tally.add(each)
            review, at = each.review, each.review.created_at
            names = "; ".join(complaint.feature for complaint in each.complaints), "; ".join(sorted(each.mentions))
            yield (
                review.id,
                at and at.isoformat(),
                review.rating,
                review.version,
                *names,
                int(each.complains),
                review.text,
            )

    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=StrictUndefined)
    with _replacing(page) as html:
        if csv:
            with _replacing(csv) as table:
                table.writelines(csv_lines(_COLUMNS, rows()))
        else:
            for each in reviews:
                tally.add(each)
        if not tally.reviews.total:
            raise BadInputError("there is no scored review with text to report on")
        html.write(templates.get_template("report.html").render(title=title, tally=tally, calendar=tally.calendar()))
    return tally


@contextmanager
def _replacing(path: Path) -> Iterator[TextIO]:
    """A path that cannot be written shows before the scoring, and a failure leaves an earlier report as it was."""
    draft = path.with_name(f"{path.name}.partial")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            yield file
        draft.replace(path)
    except OSError as error:
        raise BadInputError(f"{path}: {error.strerror}") from None
    finally:
        if draft.is_file():
            draft.unlink()
