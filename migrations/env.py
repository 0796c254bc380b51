"""Alembic's entry point. `migrations.upgrade` hands it a connection."""

from alembic import context

from migrations.upgrade import declared_schema

context.configure(connection=context.config.attributes["connection"], target_metadata=declared_schema())
with context.begin_transaction():
    context.run_migrations()
