"""One turn of a poll: a few pages, each committed with the cursor. No transaction spans a request."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from uuid import uuid4

import httpx
from sqlalchemy import select, union
from sqlalchemy.orm import Session

from models.database import Lock, database_time, lock, transaction
from models.secrets import SecretError
from models.source_config import SourceConfig
from models.tables.apps import App
from models.tables.polls import Poll
from models.tables.reviews import DeletedSighting, OtherSighting, Route, StoredReview
from producers.http import http_client
from producers.intake import Intake, wake_dispatcher
from producers.polling import plan, progress, quota
from producers.polling.coverage import covered_periods
from producers.polling.cursor import Cursor, Depth, Walk
from producers.polling.schedule import LEASE
from producers.stores.client import StoreClient
from producers.stores.errors import DoubtfulError, StoreError, ThrottledError
from producers.stores.registry import STORES
from producers.stores.store import Page

log = logging.getLogger(__name__)

PAGES_IN_A_TURN = 10
TURN_SECONDS = 15  # no page is begun after this
# How much of a quota a walk may use. The rest is kept for newest pages.
_QUOTA_SHARES = {Depth.NEWEST: 0.85, Depth.OVERLAP: 0.6, Depth.HISTORY: 0.6}


class _LeaseLostError(Exception):
    """The poll was changed, removed, or given to another worker."""


def run_poll(poll_id: int) -> None:
    with transaction() as session:
        now = database_time(session)
        poll = session.get(Poll, poll_id, with_for_update=True)
        if poll is None or poll.due_at > now or session.get_one(App, poll.app_id).paused:
            return
        if poll.runner and poll.leased_until and poll.leased_until > now:
            return
        poll.runner, poll.leased_until = uuid4().hex, now + LEASE
    with http_client() as http, suppress(_LeaseLostError):
        _Turn(poll, http, now).run()


class _Turn:
    def __init__(self, poll: Poll, http: httpx.Client, now: datetime) -> None:
        config = SourceConfig.model_validate(poll.settings)
        self.poll = poll
        self.http = http
        self.now = now  # as of the last transaction
        self.store = STORES[config.type](config, poll.part)
        self.cursor = Cursor.model_validate(poll.cursor)
        self.intake = Intake(poll.app_id, self.store.source, poll.name)

    def run(self) -> None:
        deadline = time.monotonic() + TURN_SECONDS
        for _ in range(PAGES_IN_A_TURN):
            step = plan.next_walk(self.cursor, self.now)
            if step is None or time.monotonic() > deadline or not self._read(*step):
                break
        with self._saving() as (_, poll):
            poll.due_at = plan.next_due(self.cursor, self.now)
            poll.runner = poll.leased_until = None

    def _read(self, depth: Depth, walk: Walk) -> bool:
        """Whether the turn may go on."""
        share = 1 if plan.is_newest_page(depth, walk) else _QUOTA_SHARES[depth]
        try:
            page = self.store.page(StoreClient(self.http, lambda: self._spend(share)), walk.token)
        except quota.QuotaSpentError as spent:
            plan.postpone(self.cursor, depth, walk, spent.until)
            return False
        except (StoreError, SecretError) as error:
            with self._saving() as (session, _):
                self._note(session, depth, walk, error if isinstance(error, StoreError) else StoreError(str(error)))
            return False
        changes = self.intake.tally.new + self.intake.tally.edited
        with self._saving() as (session, poll):
            believed = self._take(session, poll, depth, walk, page)
        if self.intake.tally.new + self.intake.tally.edited > changes:
            wake_dispatcher()
        return believed

    def _take(self, session: Session, poll: Poll, depth: Depth, walk: Walk, page: Page) -> bool:
        """The reviews of a doubtful page are real, and are stored all the same."""
        progress.measure_delays(self.cursor, page, self._known_ids(session, page))
        self.intake.store(session, page.reviews)
        if plan.is_newest_page(depth, walk):
            poll.asked_at = None
        try:
            progress.advance(self.cursor, depth, walk, self.store, page, self.now)
        except DoubtfulError as error:
            self._note(session, depth, walk, error)
            return False
        poll.cursor = self.cursor.model_dump(mode="json")
        for start, end in covered_periods(session.scalars(select(Poll).filter_by(source_id=poll.source_id)).all()):
            self.intake.cover(session, start, end)
        return True

    def _note(self, session: Session, depth: Depth, walk: Walk, error: StoreError) -> None:
        log.warning("%s: %s", self.poll.name, error)
        retry_at = plan.note_trouble(self.cursor, depth, walk, error, self.now)
        if isinstance(error, ThrottledError) or error.wait:
            quota.block(session, self.store, retry_at)

    def _spend(self, share: float) -> None:
        with transaction() as session:
            self._renew_lease(session)
            quota.spend(session, self.store, share, self.now)

    def _known_ids(self, session: Session, page: Page) -> set[str | None]:
        ids = [review.id for review in page.reviews if review.id]
        route = select(Route.id).filter_by(source_id=self.poll.source_id, name=self.poll.name).scalar_subquery()
        lookups = (
            select(table.external_id).where(table.route_id == route, table.external_id.in_(ids))
            for table in (StoredReview, OtherSighting, DeletedSighting)
        )
        return {None, *session.scalars(union(*lookups))}

    @contextmanager
    def _saving(self) -> Iterator[tuple[Session, Poll]]:
        with transaction() as session:
            lock(session, Lock.INTAKE, self.poll.app_id)  # before the poll's row, in the order that `apply` takes them
            poll = self._renew_lease(session)
            yield session, poll
            poll.cursor = self.cursor.model_dump(mode="json")

    def _renew_lease(self, session: Session) -> Poll:
        poll = session.get(Poll, self.poll.id, with_for_update=True)
        if poll is None or poll.runner != self.poll.runner:
            raise _LeaseLostError
        self.now = database_time(session)
        poll.leased_until = self.now + LEASE
        return poll
