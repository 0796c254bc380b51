"""Runs one role in this process."""

import asyncio
import gc
import logging
import os
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

import psutil
from celery import signals
from celery.beat import ScheduleEntry, Scheduler
from celery.exceptions import WorkerLostError
from celery.worker import state as worker_state
from redis import RedisError
from sqlalchemy.exc import DBAPIError

from gripewatch.stack.liveness import SIGN_EVERY_SECONDS, give_sign_of_life
from gripewatch.stack.logs import start_logging
from gripewatch.stack.roles import Role
from gripewatch.stack.tidying import tidy_after_long_tasks
from models.addresses import Address
from models.database import engine, transaction
from models.settings import settings
from producers.celery_app import Queue, Task, celery_app, send
from producers.redis_client import redis_client

log = logging.getLogger(__name__)

_DEAF_BEATS = 2  # one may fall just as a message arrives
# Only prefork enforces time limits and outlives a crash in a task. Threads suit work that waits on a network.
_POOLS = {
    Role.SCORER: ([Queue.LIVE, Queue.BACKFILL], "prefork", 1),
    Role.ALERTING: ([Queue.DISPATCH, Queue.ALERTING], "prefork", 2),
    Role.DELIVERY: ([Queue.DELIVERY], "threads", 8),
    Role.POLLING: ([Queue.POLLING], "threads", 8),
    Role.INSIGHT: ([Queue.INSIGHT], "prefork", 1),
}


def run_role(role: Role, host: str, port: int) -> None:
    os.environ["GRIPEWATCH_HOME"] = str(settings().home)
    os.chdir("/")  # Celery imports from the current folder, where a user may have a `models` of their own
    start_logging(role)
    with suppress(DBAPIError):  # a role waits for a database that is down, but stops at one of another revision
        engine().connect().close()
    sign = partial(give_sign_of_life, role)
    if role in (Role.WEB, Role.FLOWER):
        gc.set_threshold(2000)  # Python's own, since a few dead objects there can hold a whole request
    if role in _POOLS:
        _run_worker(role, sign)
    elif role is Role.BEAT:
        _run_beat(sign)
    elif role is Role.FLOWER:
        from gripewatch.stack.flower import run_flower

        url = Address.FLOWER.public(port)
        run_flower(host, port, url, partial(_sign_with_address, role, Address.FLOWER, url))
    else:
        url = Address.WEB.public(port)
        _run_web(host, port, url, partial(_sign_with_address, role, Address.WEB, url))


def _sign_with_address(role: Role, address: Address, url: str) -> None:
    with suppress(DBAPIError):  # down, or not migrated yet: the next sign tries again
        _record_once(address, url)
    give_sign_of_life(role)


@cache
def _record_once(address: Address, url: str) -> None:
    with transaction() as session:
        address.record(session, url)


def _on(signal: Any, action: Callable[[], object]) -> None:
    signal.connect(lambda **_: action(), weak=False)


def _run_worker(role: Role, sign: Callable[[], None]) -> None:
    from workers.tasks import app_with_tasks

    queues, pool, concurrency = _POOLS[role]
    gc.freeze()  # or the collector would unshare the imported modules' pages
    _on(signals.setup_logging, lambda: None)  # ours stands
    if role in (Role.ALERTING, Role.POLLING):  # they load weeks of reviews
        tidy_after_long_tasks()
    if role is Role.SCORER:
        signals.task_failure.connect(_tell_of_crash)
    if role is Role.INSIGHT:
        _on(signals.worker_process_init, partial(os.nice, 19))  # whatever leads to a page gets the CPU first
    worker = app_with_tasks().Worker(
        hostname=f"{role}-{os.getpid()}@{socket.gethostname()}",
        queues=[queue.value for queue in queues],
        pool=pool,
        concurrency=concurrency,
        max_tasks_per_child=1 if role is Role.INSIGHT else None,  # its models are large, and seldom needed
        heartbeat_interval=SIGN_EVERY_SECONDS,
        without_mingle=True,
        without_gossip=True,
        quiet=True,
    )
    _on(signals.heartbeat_sent, _while_consuming(sign, worker, queues))
    worker.start()
    sys.exit(worker.exitcode)


def _while_consuming(sign: Callable[[], None], worker: Any, queues: list[Queue]) -> Callable[[], None]:
    """A worker that sits idle beside waiting messages stops, to be replaced, though its heart beats."""
    progress, deaf_beats = (0, -1), 0

    def sign_unless_deaf() -> None:
        nonlocal progress, deaf_beats
        # A reconnection counts, since the heart beats twice in one before the worker consumes again.
        before, progress = progress, (worker_state.all_total_count[0], worker.consumer.restart_count)
        with suppress(RedisError):
            is_idle = progress == before and not worker_state.reserved_requests
            is_deaf = is_idle and any(map(redis_client().llen, queues))
            deaf_beats = deaf_beats + 1 if is_deaf else 0
            if deaf_beats == _DEAF_BEATS:
                log.error("this worker takes no tasks, though some are waiting, so it stops")
                worker_state.should_stop = 1
            if not is_deaf and not _is_frozen(worker.pool):
                sign()

    return sign_unless_deaf


def _is_frozen(pool: Any) -> bool:
    """A pool's process can be frozen without its parent."""
    with suppress(psutil.Error):
        return any(psutil.Process(pid).status() == psutil.STATUS_STOPPED for pid in pool.info.get("processes", ()))
    return False


def _tell_of_crash(exception: BaseException, args: list[int], **_: object) -> None:
    if isinstance(exception, WorkerLostError):
        send(Task.DISPATCH, Queue.DISPATCH, *args)


def _run_beat(sign: Callable[[], None]) -> None:
    class Beat(Scheduler):  # type: ignore[misc]
        """Keeps no file, since what is due is in Postgres."""

        producer = None  # `send` has its own

        def apply_entry(self, entry: ScheduleEntry, producer: object = None) -> None:
            send(Task(entry.task), Queue.DISPATCH)
            sign()

    _on(signals.setup_logging, lambda: None)
    _on(signals.beat_init, sign)
    celery_app().Beat(scheduler=Beat, quiet=True).run()


def _run_web(host: str, port: int, url: str, sign: Callable[[], None]) -> None:
    import uvicorn

    from gripewatch.web.app import create_app

    config = uvicorn.Config(
        create_app(settings().token(), url),
        host=host,
        port=port,
        log_config=None,
        access_log=False,
        callback_notify=partial(asyncio.to_thread, sign),  # not among the threads that requests may fill
        timeout_notify=SIGN_EVERY_SECONDS - 1,
        timeout_graceful_shutdown=5,
    )
    uvicorn.Server(config).run()
