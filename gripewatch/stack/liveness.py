"""Each role leaves a sign of life in Redis, from its own main loop, so that any machine can tell what runs."""

import os
import socket
import time
from collections import defaultdict
from contextlib import suppress

from redis import RedisError

from gripewatch.stack.roles import Role
from producers.redis_client import redis_client

SIGN_EVERY_SECONDS = 5
_GOOD_FOR_SECONDS = 16
_KEY = "gripewatch:alive"


def give_sign_of_life(role: Role) -> None:
    with suppress(RedisError):
        now = time.time()
        pipeline = redis_client().pipeline(transaction=False)
        pipeline.zadd(_KEY, {f"{role} {socket.gethostname()} {os.getpid()}": now})
        pipeline.zremrangebyscore(_KEY, 0, now - 3600)
        pipeline.execute()


def living_roles() -> defaultdict[str, set[tuple[str, int]]]:
    """The hosts and process ids of each role."""
    living = defaultdict(set)
    for sign in redis_client().zrangebyscore(_KEY, time.time() - _GOOD_FOR_SECONDS, "+inf"):
        assert isinstance(sign, bytes)
        role, host, pid = sign.decode().split()
        living[role].add((host, int(pid)))
    return living
