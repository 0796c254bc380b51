"""Many rows at once."""

import io
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

import orjson
from sqlalchemy import ARRAY, BigInteger, ColumnElement, Text, any_, cast, literal
from sqlalchemy.orm import InstrumentedAttribute, Session

from models.tables.base import Base


def copy_rows(session: Session, table: type[Base], columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """COPY the rows in. Each column is formatted whole, which is several times faster than value by value."""
    if not rows:
        return
    kinds = [table.__table__.c[name].type.python_type for name in columns]
    formatted = map(_formatted, kinds, zip(*rows, strict=True), strict=True)
    data = "\n".join(map(",".join, zip(*formatted, strict=True))).encode()
    statement = f"COPY {table.__tablename__} ({', '.join(columns)}) FROM STDIN (FORMAT csv, NULL 'null')"
    cursor = session.connection().connection.cursor()
    cursor.copy_expert(statement, io.BytesIO(data), size=1 << 20)


def among(column: InstrumentedAttribute[int], ids: Iterable[int]) -> ColumnElement[bool]:
    """Like IN, for thousands of ids."""
    return column == any_(cast(literal(array_literal(ids), Text), ARRAY(BigInteger)))


def array_literal(values: Iterable[object]) -> str:
    """One literal, which Postgres parses far faster than a list of them. Not for text."""
    return "{" + ",".join(map(str, values)) + "}"


def _formatted(kind: type, values: Sequence[Any]) -> list[str]:
    if kind is str:
        return ["null" if value is None else '"' + value.replace('"', '""') + '"' for value in values]
    if kind is bytes:
        return ["\\x" + value.hex() for value in values]
    assert kind in (int, float, bool, datetime)
    return orjson.dumps(values)[1:-1].decode().split(",")


def unindexed(column: InstrumentedAttribute[int]) -> ColumnElement[int]:
    """For a condition beside a better one. Postgres takes a label set that is newer than its statistics for empty."""
    return column + 0
