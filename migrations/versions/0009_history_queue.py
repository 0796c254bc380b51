"""Record how much of its history a new label set has yet to queue, and find a channel's last notice."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("label_sets", sa.Column("unqueued_before", sa.DateTime(timezone=True)))
    op.create_index("deliveries_by_sending", "deliveries", ["channel", "sent_at"])
