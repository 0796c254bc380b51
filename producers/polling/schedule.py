"""Keeps the polls in step with the config, and leases those that are due."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from models.database import database_time
from models.source_config import SourceConfig
from models.tables.apps import App
from models.tables.polls import Poll
from producers.intake import source_of
from producers.polling.cursor import Cursor, Depth
from producers.stores.registry import stores_of

LEASE = timedelta(seconds=60)
# Fewer than half of a worker's threads, so that a store that hangs leaves room for the others.
MOST_AT_ONCE_FOR_A_TYPE = 3


def sync_polls(session: Session, app_id: int, sources: Sequence[SourceConfig]) -> None:
    """The caller holds the app's intake lock. A removed poll's reviews stay."""
    now = database_time(session)
    wanted = {store.name: store for config in sources for store in stores_of(config)}
    kept = {}
    for poll in session.scalars(select(Poll).where(Poll.app_id == app_id).with_for_update()).all():
        if poll.name in wanted and poll.settings.get("base_url") == wanted[poll.name].config.base_url:
            kept[poll.name] = poll
        else:
            session.delete(poll)
    session.flush()
    for name, store in wanted.items():
        settings = store.config.model_dump(mode="json", exclude={"storefronts", "languages"})
        if name not in kept:
            source = source_of(session, app_id, store.source)
            new = Poll(app_id=app_id, source_id=source.id, name=name, part=store.part, settings=settings, cursor={})
            new.created_at = new.due_at = now
            session.add(new)
            continue
        poll, cursor = kept[name], Cursor.model_validate(kept[name].cursor)
        if poll.settings != settings or cursor.trouble:  # the user may just have mended it
            cursor.due[Depth.NEWEST] = now
            poll.settings, poll.cursor, poll.due_at = settings, cursor.model_dump(mode="json"), now
            poll.runner = poll.leased_until = None
    session.flush()


def due_polls(session: Session) -> list[int]:
    """Leases the polls that it returns. Only an expired lease is given out again."""
    now = database_time(session)
    busy = Counter(session.scalars(select(Poll.settings["type"].astext).where(Poll.leased_until > now)))
    due = (
        select(Poll)
        .join(App)
        .where(~App.paused, Poll.due_at <= now, or_(Poll.leased_until.is_(None), Poll.leased_until <= now))
        .order_by(Poll.due_at, Poll.asked_at, Poll.id)
        .with_for_update(of=Poll, skip_locked=True)
    )
    leased = []
    for poll in session.scalars(due).all():
        poll.asked_at = poll.asked_at or now
        if busy[poll.settings["type"]] < MOST_AT_ONCE_FOR_A_TYPE:
            busy[poll.settings["type"]] += 1
            poll.leased_until, poll.runner = now + LEASE, None
            leased.append(poll.id)
    return leased
