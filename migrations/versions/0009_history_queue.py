"""Record how much of its history a new label set has yet to queue."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("label_sets", sa.Column("unqueued_before", sa.DateTime(timezone=True)))
