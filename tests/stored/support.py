import os
import random
from contextlib import closing, contextmanager
from io import BytesIO
from pathlib import Path
from unittest.mock import patch
from uuid import uuid4

import psycopg2
from sqlalchemy import select, text

from gripewatch.cli.main import app
from gripewatch.demo.reviews import LOGIN_COMPLAINTS, complaint
from gripewatch.operations.backups.archive import checked_archive
from gripewatch.operations.backups.catalog import copy, last_ids, prepare, stored_tables
from gripewatch.operations.backups.restoring import restore
from models.database import engine, transaction
from models.records import ALL_COMPLAINTS
from models.revision import any_revision
from models.tables.apps import LabelSet
from models.tables.scores import Unjudged
from models.tables.totals import SCORINGS, totals
from tests.pipeline import ago, push, rows, score_all
from workers.alerting.watch import watch_app
from workers.counting import count

# Of synthetic reviews that 0.1.0 stored. Never make it again: it stands for the backups that users hold.
FIRST_BACKUP = Path(__file__).with_name("format-1-revision-0008.backup")
SECRET = "I cannot log in since Zebulon Quartermaine moved house"
EARLIER_SECRET = "Login fails for Zebulon of Marrowgate Lane"


def administer(url, *statements):
    with closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        for statement in statements:
            connection.cursor().execute(statement)


@contextmanager
def using(url):
    with patch.dict(os.environ, DATABASE_URL=url):
        try:
            yield url
        finally:
            engine().dispose()


@contextmanager
def new_database(servers, template="template0"):
    """Points this process at it, and gives its URL."""
    name = f"test_{uuid4().hex}"
    administer(servers.database_url(), f"CREATE DATABASE {name} TEMPLATE {template}")
    with using(servers.database_url().replace("/postgres?", f"/{name}?")) as url:
        yield url
    administer(servers.database_url(), f"DROP DATABASE {name} WITH (FORCE)")


def sql(statement):
    with any_revision(), transaction() as session:
        result = session.execute(text(statement))
        return result.all() if result.returns_rows else None


def contents():
    """Every row of every table, as text."""
    with any_revision(), transaction() as session:
        prepare(session)
        tables = session.scalars(text("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")).all()
        return {name: sorted(session.scalars(text(f"SELECT CAST(t AS text) FROM {name} AS t"))) for name in tables}


def sequences():
    with any_revision(), transaction() as session:
        return {name: last_ids(session, name) for name in stored_tables(session)}


def dumped(tables):
    """Those columns of those tables."""
    files = {name: BytesIO() for name in tables}
    with any_revision(), transaction() as session:
        for name, columns in tables.items():
            copy(session, name, columns, "TO STDOUT", files[name])
    return {name: sorted(file.getvalue().splitlines(keepends=True)) for name, file in files.items()}


def schema():
    """Columns with their types and defaults, indexes, constraints and triggers."""
    ours = "relnamespace = 'public'::regnamespace AND relkind = 'r' AND relname <> 'alembic_version'"
    queries = {
        "columns": "attname, format_type(atttypid, atttypmod), attnotnull, pg_get_expr(adbin, adrelid) FROM pg_class"
        " JOIN pg_attribute ON attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped"
        " LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)",
        "indexes": "pg_get_indexdef(indexrelid) FROM pg_class JOIN pg_index ON indrelid = pg_class.oid",
        "constraints": "conname, pg_get_constraintdef(c.oid) FROM pg_class"
        " JOIN pg_constraint AS c ON conrelid = pg_class.oid AND contype <> 'n'",
        "triggers": "tgname, tgenabled FROM pg_class JOIN pg_trigger ON tgrelid = pg_class.oid AND NOT tgisinternal",
    }
    return {kind: set(map(tuple, sql(f"SELECT relname, {query} WHERE {ours}"))) for kind, query in queries.items()}


def command(*arguments):
    """In this process, which is quicker. It has no terminal."""
    app([*map(str, arguments)], standalone_mode=False)


def restore_file(path, replace=False):
    with checked_archive(path) as (archive, manifest):
        return restore(archive, manifest, replace)


def burst(size=10, app="wallet", phrases=LOGIN_COMPLAINTS):
    chance = random.Random(str((size, phrases)))
    records = [complaint(chance, ago(), phrases, "5.0") for _ in range(size)]
    push(records, app)
    return records


def settle():
    score_all()
    for app_id in set(rows(select(Unjudged.app_id))):
        watch_app(app_id)
    for label_set_id in rows(select(LabelSet.id)):
        count(label_set_id)


def assert_counts_are_exact():
    for label_set_id in rows(select(LabelSet.id)):
        count(label_set_id)
    with transaction() as session:
        kept = {key: amount for key, amount in totals(session).items() if amount and key[0] != SCORINGS}
    counted = sql(
        "SELECT 'reviews', app_id, count(*) FROM reviews GROUP BY 2"
        " UNION ALL SELECT state, label_set_id, count(*) FROM scores GROUP BY 1, 2"
    )
    assert kept == {(kind, owner): amount for kind, owner, amount in counted}
    day = "label_set_id, (counted_at AT TIME ZONE 'UTC')::date"
    assert set(sql("SELECT label_set_id, day, reviews FROM daily_counts WHERE version IS NULL AND reviews > 0")) == set(
        sql(f"SELECT {day}, count(*) FROM scores WHERE state = 'scored' GROUP BY 1, 2")
    )
    by_feature = "SELECT label_set_id, day, key, value::int FROM daily_counts, jsonb_each_text(complaints)"
    assert set(sql(f"{by_feature} WHERE version IS NULL AND key <> '{ALL_COMPLAINTS}'")) == set(
        sql(f"SELECT {day}, feature, count(*) FROM complaints GROUP BY 1, 2, 3")
    )
    for table in "scores", "complaints", "readings", "search_entries", "corrections":
        assert sql(f"SELECT review_id FROM {table} EXCEPT SELECT id FROM reviews") == []
