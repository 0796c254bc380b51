"""Writes one snapshot of the database to a file, while everything else goes on."""

from collections.abc import Callable
from importlib.metadata import version
from io import BufferedWriter
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from sqlalchemy import func, select, text
from sqlalchemy.orm import Session

from gripewatch.operations.backups.archive import FORMAT, MANIFEST, Manifest, SavedTable, new_archive
from gripewatch.operations.backups.catalog import COPIED_AT_ONCE, copy, last_ids, prepare, stored_tables
from migrations.upgrade import stored_revision
from models.database import Lock, lock, transaction
from models.errors import GripewatchError
from models.revision import any_revision


def back_up(path: Path, progress: Callable[[float], None] = lambda _: None) -> Manifest:
    """An older database is saved as it is, so that there is a backup from before its migration."""
    with any_revision(), transaction() as session:
        session.connection(execution_options={"isolation_level": "REPEATABLE READ"})
        prepare(session)
        with transaction() as brief:
            lock(brief, Lock.MIGRATION)  # a table that is rewritten after the snapshot would look empty
            if (revision := stored_revision(session)) is None:
                raise GripewatchError("the database is not set up, so there is nothing to back up")
            tables = stored_tables(session)
            session.execute(text(f"LOCK {', '.join(tables)} IN ACCESS SHARE MODE"))
        made_at = session.execute(select(func.now())).scalar_one()
        manifest = Manifest(format=FORMAT, revision=revision, made_by=version("gripewatch"), made_at=made_at, tables=[])
        sizes = {name: session.scalar(select(func.pg_table_size(name))) or 1 for name in tables}
        with new_archive(path) as archive:
            for name, columns in tables.items():
                manifest.tables.append(_save(session, archive, name, columns))
                progress(sum(sizes[each.name] for each in manifest.tables) / sum(sizes.values()))
            archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
    return manifest


def _save(session: Session, archive: ZipFile, name: str, columns: list[str]) -> SavedTable:
    table = SavedTable(name=name, columns=columns, rows=0, last_ids=last_ids(session, name))
    member: Any = archive.open(table.member, "w", force_zip64=True)
    with BufferedWriter(member, COPIED_AT_ONCE) as file:  # Postgres gives one row at a time
        table.rows = copy(session, name, columns, "TO STDOUT", file)
    return table
