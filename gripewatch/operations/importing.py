"""Stores reviews that were pushed or imported."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from models.database import database_time, transaction
from models.records import Review, SourceName
from models.tables.apps import app_named
from models.tables.reviews import API_ROUTE, FILE_ROUTE_PREFIX
from producers.intake import Intake, Tally, wake_dispatcher
from producers.polling.health import poll_health

IMPORT_CHUNK = 20_000


def app_id_of(name: str) -> int:
    with transaction() as session:
        return app_named(session, name).id


def is_polled(app_id: int, source: SourceName) -> bool:
    with transaction() as session:
        return any(poll.source is source for poll in poll_health(session, app_id, database_time(session)))


def push_reviews(app_id: int, reviews: Sequence[Review]) -> Tally:
    intake = Intake(app_id, SourceName.PUSHED, API_ROUTE)
    with transaction() as session:
        intake.store(session, reviews)
        intake.cover_what_was_stored(session)
    wake_dispatcher()
    return intake.tally


def import_reviews(app_id: int, source: SourceName, layout: str, chunks: Iterable[Sequence[Review]]) -> Tally:
    """Each chunk commits while the next is read. Only a file that was read to its end gives a baseline."""
    intake = Intake(app_id, source, FILE_ROUTE_PREFIX + layout)

    def store(chunk: Sequence[Review]) -> None:
        with transaction() as session:
            intake.store(session, chunk)
        wake_dispatcher()

    with ThreadPoolExecutor(1) as writer:
        writing: Future[None] = writer.submit(lambda: None)
        for chunk in chunks:
            writing.result()
            writing = writer.submit(store, chunk)
        writing.result()
    with transaction() as session:
        intake.cover_what_was_stored(session)
    return intake.tally
