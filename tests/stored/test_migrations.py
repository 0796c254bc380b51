from io import BytesIO

import pytest
from sqlalchemy import text

from gripewatch.operations.backups.catalog import copy, stored_tables
from gripewatch.operations.backups.saving import back_up
from gripewatch.operations.reviews import search_reviews
from gripewatch.operations.searching import ReviewFilter
from gripewatch.operations.status import app_statuses
from migrations.upgrade import declared_schema, stored_revision, upgrade
from models.database import transaction
from models.revision import REVISIONS, RevisionError, any_revision
from tests.running import gripewatch
from tests.stored.support import (
    FIRST_BACKUP,
    assert_counts_are_exact,
    command,
    contents,
    dumped,
    new_database,
    restore_file,
    schema,
    sequences,
    sql,
    using,
)

# The tables declare none, so they stand here. The tests of exact counts show what they do.
TRIGGERS = {
    "reviews": ["total_reviews_insert", "total_reviews_delete"],
    "scores": ["total_scores_insert", "total_scores_update", "total_scores_delete", "uncounted_delete_old"],
    "complaints": ["uncounted_insert_new", "uncounted_update_old", "uncounted_update_new", "uncounted_delete_old"],
}


def test_the_migrations_give_the_declared_schema(servers):
    with new_database(servers):
        upgrade()
        migrated = schema()
        with transaction() as session:
            assert stored_revision(session) == REVISIONS[-1]
    with new_database(servers):
        with transaction() as session:
            declared_schema().create_all(session.connection())
        declared = schema()
    declared["triggers"] = {(table, name, "O") for table, names in TRIGGERS.items() for name in names}
    for kind in migrated:
        assert migrated[kind] == declared[kind]


@pytest.mark.parametrize("revision", REVISIONS[:-1])
def test_rows_of_each_earlier_revision_upgrade_whole_and_so_does_their_backup(lived_in, servers, tmp_path, revision):
    statuses, found = app_statuses(), search_reviews("wallet", ReviewFilter(q="zebulon"), 5).reviews
    ids = sequences()
    with new_database(servers):
        upgrade(revision)
        with any_revision(), transaction() as session:
            tables = stored_tables(session)
            assert {*tables, "alembic_version"} == set(contents())  # or a backup would leave one out
        with using(lived_in):
            before = dumped(tables)
        with any_revision(), transaction() as session:
            session.execute(text("SET LOCAL session_replication_role = replica"))
            for name, columns in tables.items():
                copy(session, name, columns, "FROM STDIN", BytesIO(b"".join(before[name])))
                for column, last in ids[name].items():
                    session.execute(text(f"SELECT setval(pg_get_serial_sequence('{name}', '{column}'), {last})"))
        back_up(tmp_path / "backup")
        with pytest.raises(RevisionError, match="run `gripewatch migrate`"):
            app_statuses()

        upgrade()
        upgraded = contents()
        assert dumped(tables) == before
        assert_counts_are_exact()
        assert [each | {"sources": []} for each in app_statuses()] == [each | {"sources": []} for each in statuses]
        again = search_reviews("wallet", ReviewFilter(q="zebulon"), 5).reviews
        assert [each.text for each in again] == [each.text for each in found] != []
    with new_database(servers):
        restore_file(tmp_path / "backup")
        restored = contents()
    for derived in "totals", "uncounted_days":  # their ids follow the order of a scan
        assert len(restored.pop(derived)) == len(upgraded.pop(derived))
    assert restored == upgraded


def test_a_process_that_is_running_refuses_a_database_that_another_has_migrated(lived_in):
    app_statuses()
    sql("UPDATE alembic_version SET version_num = '9999'")
    for step in app_statuses, upgrade:
        with pytest.raises(RevisionError, match="9999, which is newer than this gripewatch"):
            step()
    sql("UPDATE alembic_version SET version_num = 'ae1027a6acf'")
    with pytest.raises(RevisionError, match="another program's"):
        upgrade()


def test_roles_and_commands_refuse_a_newer_database(lived_in, tmp_path):
    sql("UPDATE alembic_version SET version_num = '9999'")
    before = contents()
    assert "newer than this gripewatch" in gripewatch("run", "beat", expect=1).stderr
    for words in "status", "migrate", "incidents", "token create a", "retry wallet", "delete app wallet --yes":
        with pytest.raises(RevisionError):
            command(*words.split())
    with pytest.raises(RevisionError):
        back_up(tmp_path / "backup")
    with pytest.raises(RevisionError):
        restore_file(FIRST_BACKUP, replace=True)
    assert contents() == before
