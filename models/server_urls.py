"""Puts the user's server URLs into a form that every library reads alike.

One that misreads a URL quotes part of the password as a host. For the same reason, no message here quotes any of it.
"""

from functools import cache
from urllib.parse import SplitResult, parse_qsl, quote, unquote, urlencode, urlsplit

from models.errors import BadInputError
from models.redaction import remember


@cache
def checked_database_url(url: str) -> str:
    parts = _split("DATABASE_URL", url, ("postgresql", "postgres"))
    login, at, host = parts.netloc.rpartition("@")
    return _joined(parts.scheme, login.replace("@", "%40") + at + host, parts.path, parts.query.replace("@", "%40"))


@cache
def checked_redis_url(url: str) -> str:
    """Celery takes a user, a password and a database number only in their usual places."""
    parts = _split("REDIS_URL", url, ("redis", "rediss", "unix"))
    options, path = dict(parse_qsl(parts.query)), parts.path
    user = quote(options.pop("username", unquote(parts.username or "")), safe="")
    password = quote(options.pop("password", unquote(parts.password or "")), safe="")
    if not all(name == "db" or (name.startswith("ssl_") and parts.scheme == "rediss") for name in options):
        raise BadInputError("REDIS_URL takes only the options username, password and db, and ssl_* with rediss://")
    if parts.scheme == "unix":
        number = options.get("db", "0")
    else:
        number = options.pop("db", path.strip("/") or "0")
        path = f"/{number}"
    if not number.isdecimal():
        raise BadInputError("REDIS_URL names its database by a number, as in redis://host/0")
    login = f"{user}:{password}@" if user or password else ""
    query = urlencode(options, safe="/", quote_via=quote)
    return _joined(parts.scheme, login + parts.netloc.rpartition("@")[2], path, query)


def _split(variable: str, url: str, schemes: tuple[str, ...]) -> SplitResult:
    if url.partition("://")[0].partition("+")[0] not in schemes:
        raise BadInputError(f"{variable} must start with {' or '.join(f'{scheme}://' for scheme in schemes)}")
    try:
        parts = urlsplit(url, allow_fragments=False)
        parts.port  # noqa: B018 - reading it checks it
        options = parse_qsl(parts.query, keep_blank_values=True)
        if parts.netloc and "@" in parts.path + "".join(name for name, _ in options):
            raise ValueError("the password runs on past the host")
    except ValueError:
        raise BadInputError(f"{variable} is not a valid URL; percent-encode any / ? # or @ in its password") from None
    for password in unquote(parts.password or ""), *(value for name, value in options if name.endswith("password")):
        remember(password)
    return parts


def _joined(scheme: str, netloc: str, path: str, query: str) -> str:
    return f"{scheme}://{netloc}{path}{'?' * bool(query)}{query}"
