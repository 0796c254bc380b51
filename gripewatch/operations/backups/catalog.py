"""What a database holds of ours, at whatever revision. A user's own tables beside them are left alone."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import text
from sqlalchemy.orm import Session

from migrations.upgrade import declared_schema

# A server's own settings must neither change how values are written nor cut a long COPY short.
_SETTINGS = """
    SET LOCAL datestyle = ISO; SET LOCAL timezone = UTC; SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex;
    SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0; SET LOCAL maintenance_work_mem = '256MB'
"""
_COLUMNS = text("""
    SELECT array_agg(attname::text ORDER BY attnum) FROM pg_attribute
    WHERE attrelid = to_regclass(:table) AND attnum > 0 AND NOT attisdropped
""")
_LAST_IDS = text("""
    SELECT attname, last_value FROM pg_attribute, pg_sequences
    WHERE attrelid = to_regclass(:table) AND attnum > 0 AND NOT attisdropped AND last_value IS NOT NULL
      AND format('%I.%I', schemaname, sequencename) = pg_get_serial_sequence(:table, attname)
""")
COPIED_AT_ONCE = 1 << 20


def prepare(session: Session) -> None:
    session.execute(text(_SETTINGS))


def stored_tables(session: Session) -> dict[str, list[str]]:
    """With their columns, each after those that it refers to."""
    names = [table.name for table in declared_schema().sorted_tables]
    return {name: columns for name in names if (columns := session.scalar(_COLUMNS, {"table": name}))}


def last_ids(session: Session, table: str) -> dict[str, int]:
    return dict(session.execute(_LAST_IDS, {"table": table}).all())


def copy(session: Session, table: str, columns: Iterable[str], direction: str, file: Any) -> int:
    """Gives the number of rows."""
    listed = ", ".join(f'"{column}"' for column in columns)
    cursor = session.connection().connection.cursor()
    cursor.copy_expert(f"COPY {table} ({listed}) {direction}", file, size=COPIED_AT_ONCE)
    return cursor.rowcount
