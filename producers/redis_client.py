"""Redis, for those who need no Celery."""

from functools import cache

from redis import Redis

from models.settings import settings

SOCKET_TIMEOUT_SECONDS = 5


def redis_client() -> Redis:
    return _client(settings().redis_url())


@cache
def _client(url: str) -> Redis:
    return Redis.from_url(url, socket_timeout=SOCKET_TIMEOUT_SECONDS)
