"""Brings a database to this program's schema."""

import importlib
import pkgutil
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from sqlalchemy import Connection, MetaData
from sqlalchemy.orm import Session

import models.tables
from models.database import Lock, lock, transaction
from models.revision import any_revision, refuse_unknown
from models.tables.base import Base


def upgrade(revision: str = "head") -> None:
    """All or nothing, and safe to run from several machines at once."""
    with any_revision(), transaction() as session:
        upgrade_in(session, revision)


def upgrade_in(session: Session, revision: str = "head") -> None:
    lock(session, Lock.MIGRATION)
    stored_revision(session)
    command.upgrade(alembic_config(session.connection()), revision)


def stored_revision(session: Session) -> str | None:
    """None where nothing is set up. One that this program does not know is refused."""
    if revision := MigrationContext.configure(session.connection()).get_current_revision():
        refuse_unknown(revision)
    return revision


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def declared_schema() -> MetaData:
    for module in pkgutil.iter_modules(models.tables.__path__):
        importlib.import_module(f"models.tables.{module.name}")
    return Base.metadata
