"""The periodic work. Due times live in Postgres, so a repeated or missed round does no harm."""

import logging
from collections.abc import Callable
from functools import partial

from models.database import Lock, database_time, transaction, try_lock
from models.tables.apps import App, users_apps
from models.tables.totals import fold_totals
from producers.celery_app import Queue, Task, send
from producers.polling.schedule import due_polls
from workers.alerting.canary import fly_canary
from workers.alerting.digest import digest_if_due
from workers.alerting.monitoring import monitor_app
from workers.alerting.outbox import wake_channels
from workers.alerting.watch import wake_detector
from workers.backtests import wake_backtests
from workers.counting import wake_counting
from workers.deleting.retention import wake_pruning
from workers.dispatch import dispatch
from workers.history_queue import wake_history_queue
from workers.insight.jobs import wake_insight
from workers.label_sets import follow_scorer_version, promote_rescored, sweep_retired
from workers.learning import wake_learners

log = logging.getLogger(__name__)


def tick() -> None:
    """Makes up for every lost message."""
    _each_of(
        dispatch,
        wake_history_queue,
        promote_rescored,
        wake_detector,
        wake_channels,
        _wake_polls,
        wake_counting,
        wake_backtests,
        wake_insight,
    )


def monitor() -> None:
    """One at a time, so that a long round leaves the other workers to the detector."""
    with transaction() as session:
        if try_lock(session, Lock.MONITOR):
            _monitor()


def _monitor() -> None:
    with transaction() as session:
        apps = [partial(_monitor_app, app.id) for app in users_apps(session)]
    # Polls go first: after downtime they get a little grace, which starts when they are asked for.
    _each_of(
        _wake_polls,
        partial(wake_detector, True),
        *apps,
        wake_channels,
        fly_canary,
        follow_scorer_version,
        sweep_retired,
        _fold_totals,
        wake_learners,
        wake_pruning,
    )


def _each_of(*steps: Callable[[], None]) -> None:
    """One that fails holds up no other."""
    failures = []
    for step in steps:
        try:
            step()
        except Exception as error:
            log.exception("a periodic step failed")
            failures.append(error)
    if failures:
        raise failures[0]


def _fold_totals() -> None:
    with transaction() as session:
        fold_totals(session)


def _wake_polls() -> None:
    with transaction() as session:
        poll_ids = due_polls(session)
    for poll_id in poll_ids:
        send(Task.POLL, Queue.POLLING, poll_id)


def _monitor_app(app_id: int) -> None:
    for step in monitor_app, digest_if_due:
        with transaction() as session:
            if try_lock(session, Lock.MONITOR, app_id):
                step(session, session.get_one(App, app_id), database_time(session))
