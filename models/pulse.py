"""Tells a slow process from a frozen one, so that Postgres can take a frozen one's locks away.

Postgres ends a transaction that says nothing for a while. A living process speaks up in each of its long ones.
"""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import psycopg2
from psycopg2.extensions import TRANSACTION_STATUS_INTRANS
from sqlalchemy import Connection, Engine, event

SILENCE_SECONDS = 25
_BEATS_IN_A_SILENCE = 5


@dataclass
class _Open:
    connection: Any
    began_at: float = field(default_factory=time.monotonic)
    guard: threading.Lock = field(default_factory=threading.Lock)


class Pulse:
    def __init__(self, engine: Engine) -> None:
        self._open: dict[Connection, _Open] = {}
        event.listen(engine, "connect", _set_deadlines)
        event.listen(engine, "begin", self._begin)
        for ending in "commit", "rollback":
            event.listen(engine, ending, self._end)
        threading.Thread(target=self._beat, name="pulse", daemon=True).start()

    def _begin(self, connection: Connection) -> None:
        self._open[connection] = _Open(connection.connection.dbapi_connection)

    def _end(self, connection: Connection) -> None:
        if transaction := self._open.pop(connection, None):
            with transaction.guard:  # a beat after the end would open another transaction
                transaction.connection = None

    def _beat(self) -> None:
        pause = SILENCE_SECONDS / _BEATS_IN_A_SILENCE
        while True:
            time.sleep(pause)
            for each in list(self._open.values()):
                with each.guard, suppress(psycopg2.Error):
                    is_idle = each.connection and each.connection.info.transaction_status == TRANSACTION_STATUS_INTRANS
                    if is_idle and time.monotonic() - each.began_at > pause:
                        each.connection.cursor().execute("SELECT")


def _set_deadlines(connection: Any, _record: object) -> None:
    """The keepalives notice a host that has vanished in the middle of a statement."""
    connection.cursor().execute(
        f"SET idle_in_transaction_session_timeout = '{SILENCE_SECONDS}s';"
        "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"
    )
    connection.commit()
