"""Runs one role in this process."""

import asyncio
import gc
import os
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any
from urllib.parse import urlsplit

from celery import signals
from celery.exceptions import WorkerLostError
from sqlalchemy.exc import DBAPIError

from gripewatch.stack.liveness import SIGN_EVERY_SECONDS, give_sign_of_life
from gripewatch.stack.logs import start_logging
from gripewatch.stack.roles import Role
from models.addresses import Address
from models.database import transaction
from models.settings import settings
from producers.celery_app import Beat, Queue, Task, celery_app, send

# Only prefork enforces time limits and outlives a crash in a task. Threads suit work that waits on a network.
_POOLS = {
    Role.SCORER: ([Queue.LIVE, Queue.BACKFILL], "prefork", 1),
    Role.ALERTING: ([Queue.DISPATCH, Queue.ALERTING], "prefork", 2),
    Role.DELIVERY: ([Queue.DELIVERY], "threads", 8),
    Role.POLLING: ([Queue.POLLING], "threads", 8),
    Role.INSIGHT: ([Queue.INSIGHT], "prefork", 1),
}
_TASKS_IN_FLOWER = 20_000


def run_role(role: Role, host: str, port: int) -> None:
    os.environ["GRIPEWATCH_HOME"] = str(settings().home)
    os.chdir("/")  # Celery imports from the current folder, where a user may have a `models` of their own
    start_logging(role)
    sign = partial(give_sign_of_life, role)
    if role in _POOLS:
        _run_worker(role, sign)
    elif role is Role.BEAT:
        _run_beat(sign)
    elif role is Role.FLOWER:
        url = Address.FLOWER.public(port)
        _run_flower(host, port, url, partial(_sign_with_address, role, Address.FLOWER, url))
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
    # The collector would otherwise walk every imported module for each batch of rows, and unshare their pages.
    gc.freeze()
    gc.set_threshold(50_000)
    _on(signals.setup_logging, lambda: None)  # ours stands
    _on(signals.heartbeat_sent, sign)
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
    worker.start()
    sys.exit(worker.exitcode)


def _tell_of_crash(exception: BaseException, args: list[int], **_: object) -> None:
    if isinstance(exception, WorkerLostError):
        send(Task.DISPATCH, Queue.DISPATCH, *args)


def _run_beat(sign: Callable[[], None]) -> None:
    class SigningBeat(Beat):
        def apply_entry(self, *arguments: Any, **options: Any) -> None:
            super().apply_entry(*arguments, **options)
            sign()

    _on(signals.setup_logging, lambda: None)
    _on(signals.beat_init, sign)
    celery_app().Beat(scheduler=SigningBeat, quiet=True).run()


def _run_flower(host: str, port: int, url: str, sign: Callable[[], None]) -> None:
    from flower.app import Flower
    from flower.options import options
    from flower.urls import settings as flower_settings
    from flower.views.monitor import Metrics
    from tornado.ioloop import PeriodicCallback
    from tornado.web import authenticated

    Metrics.get = authenticated(Metrics.get)  # Flower leaves this one page open
    options.address, options.port = host, port
    options.basic_auth = [f"gripewatch:{settings().token()}"]
    options.read_only, options.enable_events = True, False
    options.max_tasks, options.purge_offline_workers = _TASKS_IN_FLOWER, 300
    options.url_prefix = prefix = urlsplit(url).path
    prefixed = {name: prefix + flower_settings[name] for name in ("login_url", "static_url_prefix")}
    flower = Flower(capp=celery_app(), options=options, **flower_settings | prefixed)
    flower.start_http_server()
    flower.io_loop.add_callback(sign)
    PeriodicCallback(sign, SIGN_EVERY_SECONDS * 1000).start()
    flower.start()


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
