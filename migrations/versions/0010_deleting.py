"""Add retention, the marks of deleted reviews, and notices that outlive their app."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    time = sa.DateTime(timezone=True)
    op.create_table(
        "retentions",
        sa.Column("app_id", sa.Integer(), sa.ForeignKey("apps.id"), primary_key=True),
        sa.Column("keep_days", sa.Integer()),
        sa.Column("horizon", time),
        sa.Column("due_at", time),
    )
    op.create_table(
        "deleted_sightings",
        sa.Column("id", sa.BigInteger(), primary_key=True),
        *(
            sa.Column(name, kind, nullable=False)
            for kind, names in (
                (sa.BigInteger(), ["review_id"]),
                (sa.Integer(), ["app_id", "source_id", "route_id", "fingerprint"]),
                (time, ["created_at", "written_at", "counted_at", "arrived_at"]),
                (sa.Boolean(), ["lasting_id", "date_only", "zone_assumed"]),
                (sa.Text(), ["text"]),
            )
            for name in names
        ),
        sa.Column("rating", sa.SmallInteger()),
        *(sa.Column(name, sa.Text()) for name in ("external_id", "version", "language", "country")),
    )
    op.create_index("deleted_sightings_by_content", "deleted_sightings", ["app_id", "fingerprint", "written_at"])
    op.create_index("deleted_sightings_by_external_id", "deleted_sightings", ["external_id"], postgresql_using="hash")
    op.alter_column("deliveries", "app_id", nullable=True)
    op.create_index("deliveries_by_app", "deliveries", ["app_id"])
