"""Brings a database to this program's schema."""

import importlib
import pkgutil
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, MetaData

import models.tables
from models.database import Lock, lock, transaction
from models.errors import GripewatchError
from models.tables.base import Base


def upgrade() -> None:
    """All or nothing, and safe to run from several machines at once."""
    with transaction() as session:
        lock(session, Lock.MIGRATION)
        config = alembic_config(session.connection())
        known = {each.revision for each in ScriptDirectory.from_config(config).walk_revisions()}
        current = MigrationContext.configure(session.connection()).get_current_revision()
        if current is not None and current not in known:
            raise GripewatchError(f"the database is at revision {current}, which is newer than this gripewatch")
        command.upgrade(config, "head")


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def declared_schema() -> MetaData:
    for module in pkgutil.iter_modules(models.tables.__path__):
        importlib.import_module(f"models.tables.{module.name}")
    return Base.metadata
