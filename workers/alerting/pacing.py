"""Keeps a very busy app's passes of the detector from running back to back, and taking a whole core."""

import time
from contextlib import suppress
from datetime import timedelta

from redis import RedisError

from producers.redis_client import redis_client
from workers.alerting.watch import watch_app

_LONG_PASS = timedelta(seconds=0.25)
_REST = 8  # times as long as the pass
_LONGEST_REST = timedelta(seconds=20)


def watch_unless_resting(app_id: int, even_if_unchanged: bool = False) -> None:
    """What is put off stays noted in Postgres, and a tick asks again."""
    resting = f"gripewatch:resting:{app_id}"
    with suppress(RedisError):
        if not even_if_unchanged and redis_client().exists(resting):
            return
    start = time.monotonic()
    watch_app(app_id, even_if_unchanged)
    if (taken := timedelta(seconds=time.monotonic() - start)) > _LONG_PASS:
        with suppress(RedisError):
            redis_client().set(resting, "", px=min(_REST * taken, _LONGEST_REST))
