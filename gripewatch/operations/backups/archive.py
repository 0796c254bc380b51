"""The backup file: a zip of each table in COPY's text format, with a manifest.

Unlike pg_dump's, it needs no program that matches the server, and restores to an older Postgres.
"""

import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from pydantic import AwareDatetime, BaseModel, ValidationError

from models.errors import BadInputError, GripewatchError
from models.revision import REVISIONS

MANIFEST = "gripewatch-backup.json"
FORMAT = 1

_ZIP_START = b"PK\x03\x04"
_LARGEST_MANIFEST = 1_000_000


class SavedTable(BaseModel):
    name: str
    columns: list[str]
    rows: int
    last_ids: dict[str, int]  # by column, of its sequences

    @property
    def member(self) -> str:
        return f"{self.name}.copy"


class _Origin(BaseModel):
    """What every later format keeps, so that an older program can say why it refuses."""

    format: int
    revision: str
    made_by: str


class Manifest(_Origin):
    made_at: AwareDatetime
    tables: list[SavedTable]  # each after those that it refers to

    @property
    def reviews(self) -> int:
        return sum(table.rows for table in self.tables if table.name == "reviews")


@contextmanager
def new_archive(path: Path) -> Iterator[ZipFile]:
    """It appears whole or not at all, with mode 0600."""
    try:
        if path.exists() and not _may_be_replaced(path):
            raise BadInputError(f"{path} exists and is no gripewatch backup; choose another name")
        target = path.resolve()
        handle, draft = tempfile.mkstemp(".partial", f".{target.name[:50]}.", target.parent)
    except OSError as error:
        raise BadInputError(f"cannot write {path}: {error.strerror}") from None
    try:
        with os.fdopen(handle, "wb") as file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                yield archive
            file.flush()
            os.fsync(file)
        Path(draft).replace(target)
        _sync(target.parent)
    except OSError as error:
        raise GripewatchError(f"cannot write {path}: {error.strerror}") from None
    finally:
        Path(draft).unlink(missing_ok=True)


@contextmanager
def checked_archive(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """Read to its end first, so that a damaged one is refused before the database is touched."""
    with _opened(path) as archive:
        try:
            manifest = _manifest(path, archive)
            is_whole = {each.member for each in manifest.tables} <= set(archive.namelist()) and not archive.testzip()
        except BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValidationError:
            is_whole = False
        if not is_whole:
            raise BadInputError(f"{path} is damaged: its contents fail their checks")
        yield archive, manifest


def _opened(path: Path) -> ZipFile:
    if path.exists() and not path.is_file():
        raise BadInputError(f"{path} is not a regular file")
    try:
        return ZipFile(path)
    except OSError as error:
        raise BadInputError(f"cannot read {path}: {error.strerror}") from None
    except BadZipFile, NotImplementedError, ValueError:
        with path.open("rb") as file:
            is_zip = file.read(len(_ZIP_START)) == _ZIP_START
        raise BadInputError(f"{path} is {'cut short or damaged' if is_zip else 'no gripewatch backup'}") from None


def _manifest(path: Path, archive: ZipFile) -> Manifest:
    if MANIFEST not in archive.namelist():
        raise BadInputError(f"{path} is no gripewatch backup")
    with archive.open(MANIFEST) as member:
        content = member.read(_LARGEST_MANIFEST)
    origin = _Origin.model_validate_json(content)
    if origin.format > FORMAT or origin.revision not in REVISIONS:
        raise BadInputError(
            f"{path} was made by a newer gripewatch ({origin.made_by[:40]}, revision {origin.revision[:40]}); "
            "upgrade this one"
        )
    return Manifest.model_validate_json(content)


def _may_be_replaced(path: Path) -> bool:
    if path.is_file() and not path.stat().st_size:
        return True
    try:
        with _opened(path) as archive:
            return MANIFEST in archive.namelist()
    except BadInputError:
        return False


def _sync(folder: Path) -> None:
    handle = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)
