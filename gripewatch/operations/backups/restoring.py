"""Puts a backup in the database's place, in one transaction: its own revision's schema, its rows, then migrations."""

import time
from collections.abc import Callable, Collection
from zipfile import ZipFile

import psycopg2
from psycopg2.errors import DeadlockDetected, LockNotAvailable
from sqlalchemy import func, select, text
from sqlalchemy.exc import DBAPIError, OperationalError
from sqlalchemy.orm import Session

from gripewatch.operations.backups.archive import Manifest, SavedTable
from gripewatch.operations.backups.catalog import copy, last_ids, prepare, stored_tables
from gripewatch.operations.backups.told import Told
from migrations.upgrade import stored_revision, upgrade_in
from models.database import Lock, lock, transaction
from models.errors import BadInputError, GripewatchError
from models.revision import any_revision
from models.tables.access import Token
from models.tables.apps import CANARY_APP, App
from models.tables.incidents import Delivery, DeliveryState

_PATIENCE_SECONDS = 120
_TRIGGER_FUNCTIONS = text("""
    SELECT DISTINCT CAST(CAST(tgfoid AS regprocedure) AS text) FROM pg_trigger
    WHERE NOT tgisinternal AND tgrelid = ANY(CAST(:tables AS regclass[]))
""")
_PLAIN_INDEXES = text("""
    SELECT CAST(CAST(indexrelid AS regclass) AS text), pg_get_indexdef(indexrelid) FROM pg_index
    WHERE indrelid = to_regclass(:table) AND NOT indisunique
""")


def what_would_be_lost() -> str | None:
    with any_revision(), transaction() as session:
        return _holdings(session)


def restore(
    archive: ZipFile, manifest: Manifest, replace: bool = False, progress: Callable[[float], None] = lambda _: None
) -> int:
    """Gives the number of notices that have yet to be sent."""
    if not replace:
        with any_revision(), transaction() as session:
            _refuse_holdings(session)  # early, so that a mistake holds up no worker
    try:
        with any_revision(), transaction() as session:
            prepare(session)
            lock(session, Lock.MIGRATION)
            told, used_ids = _clear(session, manifest, replace)
            upgrade_in(session, manifest.revision)
            _load_all(session, archive, manifest, used_ids, progress)
            upgrade_in(session)
            if told:
                told.put_back(session)
            session.execute(text(f"ANALYZE {', '.join(stored_tables(session))}"))
            return session.execute(select(func.count()).where(Delivery.state == DeliveryState.WAITING)).scalar_one()
    except (DBAPIError, psycopg2.Error) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]  # later lines may quote a row
        raise GripewatchError(f"could not restore, and nothing was changed. Postgres: {cause}") from None


def _holdings(session: Session) -> str | None:
    """None for a database that has only been set up, as by a first `gripewatch up`."""
    if stored_revision(session) is None:
        return None
    tables, held = stored_tables(session), []
    for kind, table in ("app", App), ("token", Token):
        named = select(table.name).where(table.name != CANARY_APP).order_by(table.name)
        if table.__tablename__ in tables and (names := session.scalars(named).all()):
            held.append(
                f"{len(names):,} {kind}{'s' * (len(names) > 1)} ({', '.join(names[:5])}{'…' * (len(names) > 5)})"
            )
    return " and ".join(held) or None


def _refuse_holdings(session: Session) -> None:
    if held := _holdings(session):
        raise BadInputError(f"the database already holds {held}; add --replace to put the backup in its place")


def _clear(session: Session, manifest: Manifest, replace: bool) -> tuple[Told | None, dict[str, dict[str, int]]]:
    """Gives what must outlast it: what people have been told, and the ids that a running worker may still hold."""
    if stored_revision(session) is None:
        return None, {}
    _lock_out_workers(session, ["alembic_version", *stored_tables(session)])
    if not replace:
        _refuse_holdings(session)
    upgrade_in(session)
    tables = list(stored_tables(session))
    kept = Told(session, manifest.made_at), {name: last_ids(session, name) for name in tables}
    functions = session.scalars(_TRIGGER_FUNCTIONS, {"tables": tables}).all()
    session.execute(text(f"DROP TABLE alembic_version, {', '.join(tables)}"))
    for function in functions:
        session.execute(text(f"DROP FUNCTION {function}"))
    return kept


def _lock_out_workers(session: Session, tables: Collection[str]) -> None:
    """It lets go and tries again, since a worker may hold one table and be waiting for another."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        try:
            with session.begin_nested():
                session.execute(
                    text(f"SET LOCAL lock_timeout = 700; LOCK {', '.join(tables)}; SET LOCAL lock_timeout = 0")
                )
                return
        except OperationalError as error:
            if not isinstance(error.orig, LockNotAvailable | DeadlockDetected):
                raise
            time.sleep(0.2)
    raise GripewatchError("the database stays busy, and nothing was changed; stop gripewatch, then restore")


def _load_all(
    session: Session,
    archive: ZipFile,
    manifest: Manifest,
    used_ids: dict[str, dict[str, int]],
    progress: Callable[[float], None],
) -> None:
    tables = stored_tables(session)
    saved = {each.name: {*each.columns, *each.last_ids} for each in manifest.tables}
    if saved != {name: set(columns) for name, columns in tables.items()}:
        raise BadInputError(f"the backup's tables are not those of revision {manifest.revision}; nothing was changed")
    session.execute(text(f"TRUNCATE {', '.join(tables)}"))  # of any rows that a migration adds
    sizes, done = {each.name: archive.getinfo(each.member).file_size + 1 for each in manifest.tables}, 0
    for table in manifest.tables:
        _load(session, archive, table)
        used = used_ids.get(table.name, {})
        for column in {*table.last_ids, *used} & {*table.columns}:
            last = max(table.last_ids.get(column, 0), used.get(column, 0))
            session.execute(select(func.setval(func.pg_get_serial_sequence(table.name, column), last)))
        done += sizes[table.name]
        progress(done / sum(sizes.values()))


def _load(session: Session, archive: ZipFile, table: SavedTable) -> None:
    """With its triggers off, since what they keep is in the backup too. Indexes are quicker to build afterwards."""
    indexes = session.execute(_PLAIN_INDEXES, {"table": table.name}).all()
    run = session.connection().exec_driver_sql
    run(f"ALTER TABLE {table.name} DISABLE TRIGGER USER")
    for name, _ in indexes:
        run(f"DROP INDEX {name}")
    with archive.open(table.member) as file:
        rows = copy(session, table.name, table.columns, "FROM STDIN (FREEZE)", file)
    if rows != table.rows:
        raise BadInputError(f"the backup has {rows:,} rows of {table.name}, not {table.rows:,}; nothing was changed")
    for _, definition in indexes:
        run(definition)
    run(f"ALTER TABLE {table.name} ENABLE TRIGGER USER")
