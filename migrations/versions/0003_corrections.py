"""Add corrections, what is learned from them, and where a label set came from."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    now = sa.text("clock_timestamp()")
    op.add_column("apps", sa.Column("learner", sa.Text(), server_default="head", nullable=False))
    op.add_column("apps", sa.Column("applied_features", postgresql.JSONB(), server_default="[]", nullable=False))
    op.add_column("label_sets", sa.Column("origin", sa.Text(), server_default="applied", nullable=False))
    op.add_column("label_sets", sa.Column("lessons", postgresql.JSONB(), server_default="{}", nullable=False))
    op.execute(
        "UPDATE apps SET applied_features = newest.features FROM"
        " (SELECT DISTINCT ON (app_id) app_id, features FROM label_sets WHERE state <> 'retired'"
        " ORDER BY app_id, version DESC) AS newest WHERE newest.app_id = apps.id"
    )
    op.create_table(
        "corrections",
        sa.Column("review_id", sa.BigInteger(), primary_key=True),
        sa.Column("feature", sa.Text(), primary_key=True),
        sa.Column("app_id", sa.Integer(), sa.ForeignKey("apps.id"), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=now, nullable=False),
        sa.Column("complains", sa.Boolean(), nullable=False),
        sa.Column("was_found", sa.Boolean(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("rating", sa.SmallInteger()),
    )
    op.create_index("corrections_by_app", "corrections", ["app_id"])
    op.create_table(
        "learnings",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("app_id", sa.Integer(), sa.ForeignKey("apps.id"), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=now, nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True)),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("outcome", sa.Text()),
    )
    op.create_index("learnings_by_app", "learnings", ["app_id"])
