"""Benchmarks run on a home of their own, never on the user's."""

import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import text

from models.database import transaction
from tests.running import Stack
from tests.support import bare_servers


@contextmanager
def _scratch_stack():
    with tempfile.TemporaryDirectory() as folder:
        stack = Stack(Path(folder), {"DATABASE_URL": "", "REDIS_URL": ""})
        os.environ.update(stack.env)
        yield stack


@contextmanager
def scratch_servers():
    """Postgres and Redis alone. Gives a folder for files."""
    with _scratch_stack() as stack, bare_servers(stack.home):
        yield stack.folder


@contextmanager
def scratch_stack():
    with _scratch_stack() as stack, stack.running():
        yield stack


def sql(statement, **parameters):
    with transaction() as session:
        return session.execute(text(statement), parameters).all()
