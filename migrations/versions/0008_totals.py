"""Add running counts of reviews and scores, and an index of the scores that failed."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

_ADD = "INSERT INTO totals (kind, owner_id, amount)"
_REVIEWS = _ADD + " SELECT 'reviews', app_id, {sign}count(*) FROM {rows} GROUP BY 2;"
_SCORES = _ADD + " SELECT state, label_set_id, {sign}count(*) FROM {rows} GROUP BY 1, 2;"
_SCORINGS = _ADD + " SELECT 'scorings', label_set_id, count(*) FROM {rows} WHERE state = 'scored' GROUP BY 2;"
_MOVED = (
    _ADD + " SELECT state, label_set_id, sum(step) FROM"
    " (SELECT state, label_set_id, 1 AS step FROM came UNION ALL SELECT state, label_set_id, -1 FROM went) AS moved"
    " GROUP BY 1, 2 HAVING sum(step) <> 0;"
)
_CAME, _WENT = "NEW TABLE AS came", "OLD TABLE AS went"
_TRIGGERS = (
    ("reviews", "INSERT", _CAME, _REVIEWS.format(sign="", rows="came")),
    ("reviews", "DELETE", _WENT, _REVIEWS.format(sign="-", rows="went")),
    ("scores", "INSERT", _CAME, (_SCORES + _SCORINGS).format(sign="", rows="came")),
    ("scores", "DELETE", _WENT, _SCORES.format(sign="-", rows="went")),
    ("scores", "UPDATE", f"{_CAME} {_WENT}", _MOVED),
)


def upgrade() -> None:
    op.create_table(
        "totals",
        sa.Column("id", sa.BigInteger(), primary_key=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("owner_id", sa.Integer(), nullable=False),
        sa.Column("amount", sa.BigInteger(), nullable=False),
    )
    op.create_index(
        "scores_failed", "scores", ["label_set_id", "review_id"], postgresql_where=sa.text("state = 'failed'")
    )
    for table, event, rows, body in _TRIGGERS:
        name = f"total_{table}_{event}"
        op.execute(f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body} RETURN NULL; END $$")
        op.execute(
            f"CREATE TRIGGER {name} AFTER {event} ON {table} REFERENCING {rows}"
            f" FOR EACH STATEMENT EXECUTE FUNCTION {name}()"
        )
    op.execute(_REVIEWS.format(sign="", rows="reviews"))
    op.execute((_SCORES + _SCORINGS).format(sign="", rows="scores"))
