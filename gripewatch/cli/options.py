"""Options that several commands share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gripewatch.console import progress_bar, say
from models.errors import BadInputError
from models.records import Learner, Review, SourceName
from workers.scoring.scorer import SCORER_NAMES

if TYPE_CHECKING:
    from producers.files.reading import Refusal, ReviewFile

_READING = "Reading the file"
_SCORING = "Scoring"
FILE_HELP = "Reviews as CSV, TSV, Excel, Parquet, JSON or JSON Lines, gzipped or not; `-` is standard input."

App = Annotated[str, typer.Argument(help="The app's name in the config.")]
ReviewName = Annotated[str, typer.Argument(help="Its number, as `suggest` and the pages show it.")]
ById = Annotated[bool, typer.Option("--by-id", help="REVIEW is the id that the review came with.")]
File = Annotated[Path, typer.Argument(help=FILE_HELP, allow_dash=True, readable=False)]
OptionalFile = Annotated[Path | None, typer.Argument(help=FILE_HELP, allow_dash=True, readable=False)]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="FIELD=COLUMN",
        rich_help_panel=_READING,
        help="Name a column, as in `text=Body`. Repeatable.",
    ),
]
Timezone = Annotated[
    str | None,
    typer.Option(
        metavar="ZONE",
        rich_help_panel=_READING,
        help="The zone of times with no offset, such as Europe/Paris. UTC by default.",
    ),
]
DayFirst = Annotated[
    bool | None,
    typer.Option("--day-first/--month-first", rich_help_panel=_READING, help="How to read dates such as 01/02/2026."),
]
Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", rich_help_panel=_READING, help="Of text that is not Unicode, such as cp1252."),
]

FEATURES_HELP = "A YAML file of feature names and definitions."
Features = Annotated[Path, typer.Option(metavar="FILE", help=FEATURES_HELP)]
OptionalFeatures = Annotated[Path | None, typer.Option(metavar="FILE", help=FEATURES_HELP)]
ScorerName = Annotated[
    str, typer.Option("--scorer", metavar="NAME", rich_help_panel=_SCORING, help=f"One of: {', '.join(SCORER_NAMES)}.")
]
Model = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        rich_help_panel=_SCORING,
        help="Another model for that scorer: its name on the Hugging Face hub, or a folder.",
    ),
]
Template = Annotated[
    str | None,
    typer.Option(
        metavar="TEXT",
        rich_help_panel=_SCORING,
        help="The reference scorer's hypothesis, with {name} and {definition}.",
    ),
]
SingleLabel = Annotated[
    bool, typer.Option("--single-label", rich_help_panel=_SCORING, help="At most one complaint for each review.")
]
Examples = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", rich_help_panel=_SCORING, help='Learn first from JSON Lines of {"text", "complaints": [names]}.'
    ),
]
LearnerName = Annotated[
    Learner, typer.Option(rich_help_panel=_SCORING, help="How the default scorer learns from the examples.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


@dataclass
class OpenFile:
    """A file of reviews whose bad rows are reported as they come."""

    path: Path
    file: ReviewFile
    layout: str
    refused: int = 0

    @property
    def source(self) -> SourceName:
        return self.file.source or SourceName.PUSHED

    def chunks(self, size: int, doing: str) -> Iterator[list[Review]]:
        from gripewatch.operations.reading import chunks_of

        with progress_bar(doing) as progress:
            yield from chunks_of(self.file, size, self._refuse, progress)

    def _refuse(self, refusal: Refusal) -> None:
        self.refused += 1
        say(f"{self.path}, {refusal.place}: {refusal.cause}")


def review_number(app: str, review: str, by_id: bool) -> int:
    from gripewatch.operations import corrections

    if not by_id and not (review.isdecimal() and len(review) < 20):
        raise BadInputError(f"{review!a} is not a review's number; if it is the review's own id, add --by-id")
    return corrections.review_number(app, review) if by_id else int(review)


@contextmanager
def open_file(
    path: Path,
    columns: Sequence[str] | None,
    timezone: str | None,
    day_first: bool | None,
    encoding: str | None,
    *,
    timed: bool,
) -> Iterator[OpenFile]:
    """The good rows are used. If any was refused, the command then ends with status 2."""
    from gripewatch.operations.reading import layout_of, read_options
    from producers.files.reading import open_reviews

    options = read_options(columns or (), timezone, day_first, encoding, timed=timed)
    with open_reviews(path, options) as file:
        yield (opened := OpenFile(path, file, layout_of(file, options)))
    if opened.refused:
        raise BadInputError(
            f"{path}: {opened.refused:,} row{'s were' if opened.refused > 1 else ' was'} refused, as listed above"
        )
