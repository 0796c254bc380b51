"""Whether Redis answers, and will keep what it is given."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from redis import RedisError

from gripewatch.operations.doctor.findings import failed, is_this_machine, ok, unreachable, warning
from gripewatch.operations.first_use.checking import Check
from models.errors import BadInputError
from models.settings import settings
from producers.redis_client import redis_client

OLDEST_REDIS = 6
_PASSWORD = "correct the user and password in REDIS_URL; percent-encode any / ? or # in them"
_SCHEME = "use rediss:// for a server that speaks TLS, and redis:// for one that does not"
_REMEDIES = {
    "password": _PASSWORD,
    "uthenticat": _PASSWORD,
    "key usage": "issue the authority's certificate again, with keyUsage=keyCertSign",
    "certificate": "add ?ssl_ca_certs=FILE to REDIS_URL; the host must be the one that the certificate names",
    "SSL": _SCHEME,
    "reset by peer": _SCHEME,
    "closed by server": _SCHEME,
    "Timeout": f"check the host, the port and any firewall; {_SCHEME}",
    "no permissions": "let this user run every command but the administrative ones, on every key and channel",
    "DB index": "choose a lower database number in REDIS_URL",
}


def redis_checks() -> list[Check]:
    subject = "REDIS_URL" if settings().own_redis_url else "Redis"
    try:
        facts: Any = redis_client().info()  # CONFIG is often switched off
    except BadInputError as error:
        return [failed(subject, str(error), "write it as redis://:password@host:6379/0")]
    except RedisError as error:
        if not settings().own_redis_url:
            return [failed(subject, str(error), f"see {settings().logs / 'redis.log'}")]
        return [unreachable(subject, error, _REMEDIES)]
    return list(_server(subject, facts))


def _server(subject: str, facts: dict[str, Any]) -> Iterator[Check]:
    url, kind = urlsplit(settings().redis_url()), facts.get("server_name", "redis")
    yield ok(subject, f"{kind.title()} {facts.get(f'{kind}_version')} answers{' over TLS' * (url.scheme == 'rediss')}")
    if int(str(facts["redis_version"]).partition(".")[0]) < OLDEST_REDIS:
        yield warning(subject, "it is too old to be supported", f"upgrade it to Redis {OLDEST_REDIS} or newer")
    limit, policy = facts.get("maxmemory", 0), facts.get("maxmemory_policy", "noeviction")
    if policy != "noeviction":
        verdict = failed if limit and policy.startswith("allkeys") else warning
        yield verdict(subject, f"its eviction policy is {policy}", "set `maxmemory-policy noeviction`")
    elif limit and facts["used_memory"] > 0.9 * limit:
        yield failed(subject, "its memory is nearly full", "raise its `maxmemory`")
    if facts.get("role") == "slave":
        yield failed(subject, "it is a replica, which takes no writes", "name the primary server")
    if facts.get("cluster_enabled"):
        yield failed(subject, "it is part of a cluster", "use a server with `cluster-enabled no`")
    if url.scheme == "redis" and not is_this_machine(url.hostname or "localhost"):
        yield warning(subject, "the connection is not encrypted", "turn on the server's TLS, and use rediss://")
