"""Keeps this program away from a database whose schema is not its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from psycopg2.errors import UndefinedTable

from models.errors import GripewatchError

# From the files' names, since Alembic is slow to import.
REVISIONS = sorted(path.name[:4] for path in (Path(__file__).parents[1] / "migrations" / "versions").glob("[0-9]*.py"))

_is_checked = ContextVar("is_checked", default=True)


class RevisionError(GripewatchError):
    """The database is older or newer than this program."""


def refuse_unknown(revision: str) -> None:
    if not revision.isdecimal():
        raise RevisionError(f"the database holds another program's migrations ({revision}); give gripewatch its own")
    if revision not in REVISIONS:
        raise RevisionError(
            f"the database is at revision {revision}, which is newer than this gripewatch ({REVISIONS[-1]}); "
            "upgrade gripewatch"
        )


def check_revision(connection: Any, *_: object) -> None:
    """Each time that a connection is taken, since another machine may migrate while this process runs."""
    if not _is_checked.get():
        return
    connection.autocommit = True  # one round trip, not three
    try:
        cursor = connection.cursor()
        cursor.execute("SELECT max(version_num) FROM alembic_version")
        (revision,) = cursor.fetchone()
    except UndefinedTable:
        revision = None  # not set up, as the first query will find
    connection.autocommit = False
    if revision not in (None, REVISIONS[-1]):
        refuse_unknown(revision)
        raise RevisionError(
            f"the database is at revision {revision}, and this gripewatch needs {REVISIONS[-1]}; "
            "run `gripewatch migrate`"
        )


@contextmanager
def any_revision() -> Iterator[None]:
    """For what migrates, backs up or restores."""
    token = _is_checked.set(False)
    try:
        yield
    finally:
        _is_checked.reset(token)
