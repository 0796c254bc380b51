"""Stores an uploaded export, and makes an app for it if it is the first."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

from gripewatch.operations.config import create_app
from gripewatch.operations.first_use.label_sets import REVIEWS_TO_GUESS_FROM, guess_kind, kinds, starter_features
from gripewatch.operations.importing import IMPORT_CHUNK, app_id_of, import_reviews
from gripewatch.operations.reading import chunks_of, layout_of
from models.errors import BadInputError, FieldError
from models.features import FeatureConfig
from models.records import Review, SourceName
from producers.files.reading import ReadOptions, Refusal, ReviewFile, open_reviews
from producers.intake import Tally

_REFUSALS_LISTED = 20


@dataclass(frozen=True)
class Upload:
    name: str
    content: IO[bytes]
    options: ReadOptions
    source: SourceName | None


@dataclass
class Imported:
    app: str
    source: SourceName
    tally: Tally = field(default_factory=Tally)
    refused: int = 0
    refusals: list[Refusal] = field(default_factory=list)  # the first few

    def refuse(self, refusal: Refusal) -> None:
        self.refused += 1
        self.refusals += [refusal] * (self.refused <= _REFUSALS_LISTED)


def set_up_app(name: str, starter: str | None, upload: Upload) -> Imported:
    """With no starter named, the reviews choose one. A file that cannot be read at all leaves no app behind."""
    if starter not in (None, *kinds()):
        raise FieldError("starter", f"must be one of {', '.join(kinds())}")
    with _opened(upload) as file:
        rows = list(islice(file, REVIEWS_TO_GUESS_FROM))
        texts = [row.text for row in rows if isinstance(row, Review) and row.text]
        if not texts:
            causes = (f"; {row.place}: {row.cause}" for row in rows if isinstance(row, Refusal))
            raise BadInputError(f"{upload.name}: found no review with text{next(causes, '')}")
        features = starter_features(starter or guess_kind(texts))
        create_app(name, [FeatureConfig(name=each.name, definition=each.definition) for each in features])
        try:
            return _import(name, file, upload)
        except BadInputError as error:
            raise BadInputError(f"{error}. {name} was made; add the mended file to it") from None


def import_upload(name: str, upload: Upload) -> Imported:
    with _opened(upload) as file:
        return _import(name, file, upload)


def _import(name: str, file: ReviewFile, upload: Upload) -> Imported:
    imported = Imported(name, upload.source or file.source or SourceName.PUSHED)
    chunks = chunks_of(file, IMPORT_CHUNK, imported.refuse, lambda _: None)
    imported.tally = import_reviews(app_id_of(name), imported.source, layout_of(file, upload.options), chunks)
    return imported


@contextmanager
def _opened(upload: Upload) -> Iterator[ReviewFile]:
    with NamedTemporaryFile(prefix="gripewatch-upload-") as copy:
        shutil.copyfileobj(upload.content, copy)
        copy.flush()
        try:
            with open_reviews(Path(copy.name), upload.options) as file:
                yield file
        except BadInputError as error:
            if copy.name in str(error):
                raise BadInputError(str(error).replace(copy.name, upload.name)) from None
            raise
