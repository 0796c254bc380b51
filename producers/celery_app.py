"""The Celery app. Producers send tasks by name, so they never import a worker."""

import logging
import os
from enum import StrEnum
from functools import cache
from typing import Any

from celery import Celery
from kombu.exceptions import OperationalError
from redis import RedisError

from models.settings import settings
from producers.redis_client import SOCKET_TIMEOUT_SECONDS, redis_client

log = logging.getLogger(__name__)

TIME_LIMIT_SECONDS = 1800


class Queue(StrEnum):
    LIVE = "live"
    BACKFILL = "backfill"
    DISPATCH = "dispatch"
    ALERTING = "alerting"
    DELIVERY = "delivery"
    POLLING = "polling"
    INSIGHT = "insight"


class Task(StrEnum):
    TICK = "tick"
    MONITOR = "monitor"
    DISPATCH = "dispatch"
    SCORE_BATCH = "score_batch"
    WATCH_APP = "watch_app"
    DELIVER = "deliver"
    PING_HEARTBEAT = "ping_heartbeat"
    POLL = "poll"
    EXPLAIN = "explain"
    COUNT = "count"
    BACKTEST = "backtest"
    LEARN = "learn"
    PRUNE = "prune"
    QUEUE_HISTORY = "queue_history"


_PERIODIC_SECONDS = {Task.TICK: 5, Task.MONITOR: 30}


def celery_app() -> Celery:
    return _celery_app(settings().redis_url())


def send(task: Task, queue: Queue, *arguments: Any) -> None:
    """Hint that there is work. Postgres holds the record, so the next tick makes up for a lost message."""
    try:
        if _is_news(queue, f"{task} {arguments}"):
            celery_app().send_task(task.value, arguments, queue=queue.value, retry=False)
    except (OperationalError, RedisError) as error:
        log.warning("Redis is out of reach (%s); the work is stored and will be picked up", type(error).__name__)


def _is_news(queue: Queue, hint: str) -> bool:
    """False if the same message still waits, so that no queue grows while its workers are away.

    A queue is first in, first out: its `n` waiting messages are the last `n` that were sent.
    """
    sent, steps = f"gripewatch:sent:{queue}", redis_client().pipeline()
    steps.llen(queue.value)
    steps.incr("gripewatch:hints")  # not a time, since machines' clocks differ
    waiting, number = steps.execute()
    steps.zremrangebyrank(sent, 0, -waiting - 1)
    steps.zadd(sent, {hint: number}, nx=True)
    return bool(steps.execute()[-1])


@cache
def _celery_app(redis_url: str) -> Celery:
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]  # meant for another program, and Celery would let it outrank our settings
    app = Celery("gripewatch")
    broker_url = redis_url.replace("unix://", "redis+socket://", 1)
    if broker_url != redis_url:
        broker_url = broker_url.replace("?db=", "?virtual_host=")
    app.conf.update(
        broker_url=broker_url,
        # Left to itself, the transport does not check a TLS server's certificate.
        broker_use_ssl={"ssl_cert_reqs": "required"} if redis_url.startswith("rediss://") else None,
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options={
            "queue_order_strategy": "priority",  # live before backfill
            "socket_timeout": SOCKET_TIMEOUT_SECONDS,  # else a publish to a dead server waits for ever
            # Leases bring lost work back. And a worker whose ack fails in Redis never takes another task.
            "ack_emulation": False,
        },
        # With late acks, a worker holds only the task that it runs, and a live batch can overtake the rest.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        task_time_limit=TIME_LIMIT_SECONDS,
        task_ignore_result=True,
        worker_send_task_events=True,
        worker_hijack_root_logger=False,
        beat_schedule={
            task.value: {"task": task.value, "schedule": every} for task, every in _PERIODIC_SECONDS.items()
        },
    )
    return app
