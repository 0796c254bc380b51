"""Whether the database answers, and is fit for gripewatch."""

import time
from collections.abc import Iterator
from typing import Any

from sqlalchemy import text
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from gripewatch.operations.doctor.findings import failed, is_this_machine, ok, unreachable, warning
from gripewatch.operations.first_use.checking import Check
from migrations.upgrade import stored_revision
from models.database import database_time, transaction
from models.errors import BadInputError
from models.revision import REVISIONS, RevisionError, any_revision
from models.settings import settings

OLDEST_POSTGRES = 14
_WIDEST_SKEW_SECONDS = 5  # a sign of life lasts a few more, by each machine's own clock
_TLS = "correct sslmode and sslrootcert in DATABASE_URL; the host must be the one that the certificate names"
_REMEDIES = {
    "password": "correct the user and password in DATABASE_URL; percent-encode any / ? or # in them",
    "certificate": _TLS,
    "SSL": _TLS,
    "pg_hba.conf": "allow this host and user in the server's pg_hba.conf, or add ?sslmode=require",
    "does not exist": "create it, or correct its name in DATABASE_URL",
    "too many": "raise the server's max_connections, or the user's limit",
    "permission denied": "grant it to this user, or use the one that ran `gripewatch migrate`",
    "invalid": "correct the options in DATABASE_URL",
}


def postgres_checks() -> list[Check]:
    subject = "DATABASE_URL" if settings().own_database_url else "Postgres"
    try:
        with any_revision(), transaction() as session:
            return [*_server(session, subject), _clock(session), _schema(session)]
    except BadInputError as error:
        return [failed(subject, str(error), "write it as postgresql://user:password@host/database")]
    except DBAPIError as error:
        if not settings().own_database_url:
            return [failed(subject, str(error.orig).partition("\n")[0], f"see {settings().logs / 'postgres.log'}")]
        return [unreachable(subject, error.orig, _REMEDIES)]


def _server(session: Session, subject: str) -> Iterator[Check]:
    def setting(name: str) -> str:
        return str(session.scalar(text("SELECT current_setting(:name)"), {"name": name}))

    driver: Any = session.connection().connection.dbapi_connection
    connection = driver.info
    major = connection.server_version // 10_000
    if major < OLDEST_POSTGRES:
        yield failed(subject, f"Postgres {major} is too old", f"upgrade it to {OLDEST_POSTGRES} or newer")
    else:
        yield ok(subject, f"Postgres {major} answers{' over TLS' * connection.ssl_in_use}")
    if (encoding := setting("server_encoding")) != "UTF8":
        remedy = "make one with `createdb --encoding=UTF8 --template=template0`"
        yield failed(subject, f"the database's encoding is {encoding}, which cannot hold every review", remedy)
    if setting("transaction_read_only") == "on":
        yield failed(subject, "the database is read-only", "name the primary server, and a user that may write")
    if not session.scalar(text("SELECT has_schema_privilege(current_schema(), 'CREATE')")):
        yield warning(subject, "this user cannot create tables, so cannot migrate", "make it the database's owner")
    for name in "fsync", "synchronous_commit":
        if setting(name) == "off":
            yield warning(subject, f"{name} is off, so a crash can lose accepted reviews", "turn it on")
    if not connection.ssl_in_use and not is_this_machine(connection.host):
        yield warning(subject, "the connection is not encrypted", "turn on the server's TLS; add ?sslmode=verify-full")


def _clock(session: Session) -> Check:
    before, theirs, after = time.time(), database_time(session).timestamp(), time.time()
    ahead = min(max(theirs, before), after) - theirs  # the round trip counts for nothing
    if abs(ahead) <= _WIDEST_SKEW_SECONDS:
        return ok("clock", "it agrees with the database's")
    message = f"this machine is {abs(ahead):,.0f} s {'ahead of' if ahead > 0 else 'behind'} the database"
    return failed("clock", message, "set both by NTP, as with `timedatectl set-ntp true`")


def _schema(session: Session) -> Check:
    try:
        revision = stored_revision(session)
    except RevisionError as error:
        cause, _, remedy = str(error).partition("; ")
        return failed("schema", cause, remedy)
    if revision == REVISIONS[-1]:
        return ok("schema", f"revision {revision}")
    cause = f"revision {revision} is older than this gripewatch's {REVISIONS[-1]}" if revision else "it is not set up"
    return failed("schema", cause, "run `gripewatch migrate`")
