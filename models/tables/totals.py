"""Exact counts of reviews and scores, which cost the same however many are stored."""

from collections import Counter

from sqlalchemy import BigInteger, delete, func, insert, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from models.tables.base import Base, BigId

REVIEWS = "reviews"  # an app's
SCORINGS = "scorings"  # all that a label set has ever scored; the other kinds are its `ScoreState`s


class Total(Base):
    """Part of a count. Triggers on `reviews` and `scores` only ever add rows, so writers never wait for each other."""

    __tablename__ = "totals"

    id: Mapped[BigId]
    kind: Mapped[str]
    owner_id: Mapped[int]
    amount: Mapped[int] = mapped_column(BigInteger)


def totals(session: Session) -> Counter[tuple[str, int]]:
    """By kind and owner, all as of one moment."""
    sums = select(Total.kind, Total.owner_id, func.sum(Total.amount)).group_by(Total.kind, Total.owner_id)
    return Counter({(kind, owner_id): int(amount) for kind, owner_id, amount in session.execute(sums)})


def fold_totals(session: Session) -> None:
    """Leaves one row for each count."""
    parts = delete(Total).returning(Total.kind, Total.owner_id, Total.amount).cte()
    amount = func.sum(parts.c.amount)
    sums = select(parts.c.kind, parts.c.owner_id, amount).group_by(parts.c.kind, parts.c.owner_id).having(amount != 0)
    session.execute(insert(Total).from_select(["kind", "owner_id", "amount"], sums))
