import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import text

from migrations.upgrade import declared_schema, upgrade
from models.database import transaction
from models.errors import GripewatchError
from tests.pipeline import run


def test_the_migrations_give_the_declared_schema(database):
    with transaction() as session:
        assert compare_metadata(MigrationContext.configure(session.connection()), declared_schema()) == []


def test_a_newer_database_is_refused(database):
    run(text("UPDATE alembic_version SET version_num = 'x' || version_num"))
    try:
        with pytest.raises(GripewatchError, match="newer than this gripewatch"):
            upgrade()
    finally:
        run(text("UPDATE alembic_version SET version_num = substr(version_num, 2)"))
