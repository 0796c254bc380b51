from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from migrations.upgrade import declared_schema
from models.database import transaction


def test_the_migrations_give_the_declared_schema(database):
    with transaction() as session:
        assert compare_metadata(MigrationContext.configure(session.connection()), declared_schema()) == []
