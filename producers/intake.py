"""The one way in for reviews, whether from a store, a file or a request."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import func, select, text, update
from sqlalchemy.orm import Session

from models.database import Lock, database_time, lock
from models.records import Review, SourceName
from models.tables.apps import label_sets_in_use
from models.tables.reviews import FILE_ROUTE_PREFIX, Route, Source
from models.tables.scores import Unjudged
from producers.celery_app import Queue, Task, send
from producers.deleted import Sieve
from producers.ledger import Ledger, Outcome
from producers.review_rows import ids_with_like_content, ids_with_same_key, load_entries, save_entries
from producers.sightings import WIDEST_SHIFT, Origin, Sighting, sighting_of


@dataclass
class Tally:
    """Each review is in exactly one count."""

    new: int = 0
    edited: int = 0
    known: int = 0
    without_text: int = 0  # new, and stars alone
    deleted: int = 0  # not stored: deleted earlier, or older than the app keeps


class Intake:
    """One file, request or poll, which may be stored in several transactions."""

    def __init__(self, app_id: int, source: SourceName, route: str) -> None:
        self.app_id = app_id
        self.source = source
        self.route = route
        self.tally = Tally()
        self._claimed: set[int] = set()
        self._span: list[datetime] = []

    def store(self, session: Session, reviews: Sequence[Review]) -> None:
        """Store reviews in the caller's transaction. Call `wake_dispatcher` once it has committed."""
        if not reviews:
            return
        lock(session, Lock.INTAKE, self.app_id)
        # Compiling a lookup of thousands of keys takes longer than running it.
        session.execute(text("SET LOCAL jit = off; SET LOCAL enable_seqscan = off"))
        now = database_time(session)
        sieve = Sieve(session, self.app_id)
        route = self._route(session)
        origin = Origin(self.app_id, route.source_id, route.id, self.route.startswith(FILE_ROUTE_PREFIX))
        sightings = sieve.without_deleted([sighting_of(review, origin, now) for review in reviews])
        self.tally.deleted += len(reviews) - len(sightings)
        if not sightings:
            return
        oldest = min(each.counted_at for each in sightings)
        newest = max(each.counted_at for each in sightings)

        candidates = ids_with_same_key(session, self.app_id, sightings)
        if self._other_routes_reach(session, route, oldest, newest):
            candidates |= ids_with_like_content(session, self.app_id, sightings)
        ledger = Ledger(self._claimed, as_it_happens=not origin.is_file)
        ledger.load(load_entries(session, candidates))
        pushed = source_of(session, self.app_id, SourceName.PUSHED)
        self._count(sightings, ledger.record(sightings, pushed.id))
        save_entries(session, ledger.entries, [each.id for each in label_sets_in_use(session, self.app_id)])
        self._claimed.update(entry.id for entry in ledger.entries if entry.changed and entry.id)

        route.oldest = min(oldest, route.oldest or oldest)
        route.newest = max(newest, route.newest or newest)
        if any(entry.changed for entry in ledger.entries):
            route.last_arrival_at = now
        self._span = [min([oldest, *self._span]), max([newest, *self._span])]

    def cover_what_was_stored(self, session: Session) -> None:
        """A file is whole from its oldest review to its newest. The pushed feed stays whole from then on."""
        if self._span:
            self.cover(session, self._span[0], None if self.source is SourceName.PUSHED else self._span[1])

    def cover(self, session: Session, start: datetime, end: datetime | None) -> None:
        """Record that every review of the source from `start` to `end` is stored. No end means from then on."""
        lock(session, Lock.INTAKE, self.app_id)
        start = max(start, Sieve(session, self.app_id).horizon or start)  # what was pruned is unknown, not zero
        if end and end < start:
            return
        source = source_of(session, self.app_id, self.source)
        period = func.tstzmultirange(func.tstzrange(start, end, "[]"))
        gained = session.scalar(select(func.lower(period.op("-")(Source.coverage))).where(Source.id == source.id))
        if gained is not None:
            session.execute(
                update(Source).where(Source.id == source.id).values(coverage=Source.coverage.op("+")(period))
            )
            session.add(Unjudged(app_id=self.app_id, since=gained))

    def _route(self, session: Session) -> Route:
        source = source_of(session, self.app_id, self.source)
        route = session.scalar(select(Route).where(Route.source_id == source.id, Route.name == self.route))
        if route is None:
            session.add(route := Route(source_id=source.id, name=self.route))
            session.flush()
        return route

    def _other_routes_reach(self, session: Session, route: Route, oldest: datetime, newest: datetime) -> bool:
        reach = WIDEST_SHIFT + timedelta(days=1)
        others = select(Route.id).join(Source).where(Source.app_id == self.app_id, Route.id != route.id)
        return session.scalar(others.where(Route.oldest <= newest + reach, Route.newest >= oldest - reach)) is not None

    def _count(self, sightings: Sequence[Sighting], outcomes: Sequence[Outcome]) -> None:
        without_text = sum(
            not each.text and outcome is Outcome.NEW for each, outcome in zip(sightings, outcomes, strict=True)
        )
        self.tally.without_text += without_text
        self.tally.new += outcomes.count(Outcome.NEW) - without_text
        self.tally.edited += outcomes.count(Outcome.EDITED)
        self.tally.known += outcomes.count(Outcome.KNOWN)


def source_of(session: Session, app_id: int, name: SourceName) -> Source:
    """The app's source of that name, made on first use. The caller holds the app's intake lock."""
    source = session.scalar(select(Source).where(Source.app_id == app_id, Source.name == name))
    if source is None:
        session.add(source := Source(app_id=app_id, name=name))
        session.flush()
    return source


def wake_dispatcher() -> None:
    send(Task.DISPATCH, Queue.DISPATCH)
