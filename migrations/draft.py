"""Drafts a migration from the difference between the tables and a running database.

python -m migrations.draft 0002 "Add runbook links"
"""

import sys

from alembic import command

from migrations.upgrade import alembic_config
from models.database import transaction

if __name__ == "__main__":
    revision, message = sys.argv[1:]
    with transaction() as session:
        command.revision(alembic_config(session.connection()), message, autogenerate=True, rev_id=revision)
