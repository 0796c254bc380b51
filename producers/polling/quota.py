"""Request quotas, kept in rows so that every worker on every machine counts against the same one."""

from datetime import datetime

from sqlalchemy import func
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from models.tables.polls import Quota
from producers.stores.store import Store


class QuotaSpentError(Exception):
    def __init__(self, until: datetime) -> None:
        self.until = until


def spend(session: Session, store: Store, share: float, now: datetime) -> None:
    """Count one request, unless more than `share` of the quota would then be in use."""
    limit, period = store.quota
    session.execute(insert(Quota).values(name=store.quota_name, requests=[]).on_conflict_do_nothing())
    quota = session.get_one(Quota, store.quota_name, with_for_update=True)
    if quota.blocked_until and quota.blocked_until > now:
        raise QuotaSpentError(quota.blocked_until)
    recent = sorted(time for time in quota.requests if time > now - period)
    allowed = max(1, int(limit * share))
    if len(recent) >= allowed:
        raise QuotaSpentError(recent[-allowed] + period)
    quota.requests = [*recent, now]


def block(session: Session, store: Store, until: datetime) -> None:
    row = insert(Quota).values(name=store.quota_name, requests=[], blocked_until=until)
    later = {"blocked_until": func.greatest(Quota.blocked_until, until)}
    session.execute(row.on_conflict_do_update(index_elements=[Quota.name], set_=later))
