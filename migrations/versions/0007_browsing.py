"""Add the search index, daily counts, and what an incident's page draws."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0007"
down_revision = "0006"

# A scorer replaces the scores that it settles, so deletions alone tell of those, and cost an import nothing.
_TRIGGERS = (
    ("scores", "DELETE", "OLD"),
    ("complaints", "DELETE", "OLD"),
    ("complaints", "INSERT", "NEW"),
    ("complaints", "UPDATE", "OLD"),
    ("complaints", "UPDATE", "NEW"),
)
_NOTE_DAYS = (
    "INSERT INTO uncounted_days (label_set_id, day)"
    " SELECT DISTINCT label_set_id, (counted_at AT TIME ZONE 'UTC')::date FROM"
)


def upgrade() -> None:
    op.add_column("incidents", sa.Column("picture", postgresql.JSONB()))
    op.drop_index("complaints_by_time", "complaints")
    op.create_index("complaints_by_time", "complaints", ["label_set_id", "counted_at", "feature"])
    op.create_table(
        "search_entries",
        sa.Column("review_id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("app_id", sa.Integer(), nullable=False),
        sa.Column("counted_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("terms", postgresql.ARRAY(sa.BigInteger()), nullable=False),
    )
    op.create_index("search_entries_by_time", "search_entries", ["app_id", "counted_at", "review_id"])
    op.create_index(
        "search_entries_by_term",
        "search_entries",
        ["terms"],
        postgresql_using="gin",
        postgresql_with={"gin_pending_list_limit": 64},
    )
    op.create_table(
        "daily_counts",
        sa.Column("id", sa.BigInteger(), primary_key=True),
        sa.Column("label_set_id", sa.Integer(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("version", sa.Text()),
        sa.Column("reviews", sa.Integer(), nullable=False),
        sa.Column("complaints", postgresql.JSONB(), nullable=False),
    )
    op.create_index("daily_counts_by_day", "daily_counts", ["label_set_id", "day"])
    op.create_index(
        "daily_counts_of_all", "daily_counts", ["label_set_id", "day"], postgresql_where=sa.text("version IS NULL")
    )
    op.create_table(
        "uncounted_days",
        sa.Column("id", sa.BigInteger(), primary_key=True),
        sa.Column("label_set_id", sa.Integer(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
    )
    op.create_index("uncounted_days_by_day", "uncounted_days", ["label_set_id", "day"])
    op.create_table(
        "outlooks",
        sa.Column("label_set_id", sa.Integer(), primary_key=True, autoincrement=False),
        sa.Column("made_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("rest_until", sa.DateTime(timezone=True), nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("features", postgresql.JSONB(), nullable=False),
    )
    op.execute(
        "CREATE FUNCTION note_uncounted_days() RETURNS trigger LANGUAGE plpgsql AS"
        f" $$ BEGIN {_NOTE_DAYS} changed; RETURN NULL; END $$"
    )
    for table, event, side in _TRIGGERS:
        op.execute(
            f"CREATE TRIGGER uncounted_{event}_{side} AFTER {event} ON {table} REFERENCING {side} TABLE AS changed"
            " FOR EACH STATEMENT EXECUTE FUNCTION note_uncounted_days()"
        )
    op.execute(f"{_NOTE_DAYS} scores")
