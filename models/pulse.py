"""Tells a slow process from a frozen one, so that Postgres can take a frozen one's locks away.

Postgres ends a transaction that says nothing for a while. A living process speaks up in each of its long ones.
"""

import threading
import time
from contextlib import suppress
from typing import Any

import psycopg2
from psycopg2 import extensions
from sqlalchemy import Connection, Engine, event

SILENCE_SECONDS = 25
_BEATS_IN_A_SILENCE = 5


class _Cursor(extensions.cursor):
    """psycopg2 lets another thread's statement into the middle of a COPY, which breaks the connection."""

    connection: _Connection

    def execute(self, *arguments: Any, **options: Any) -> None:
        with self.connection.turn:
            super().execute(*arguments, **options)

    def copy_expert(self, *arguments: Any, **options: Any) -> None:
        with self.connection.turn:
            super().copy_expert(*arguments, **options)


class _Connection(extensions.connection):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.cursor_factory = _Cursor
        self.turn = threading.RLock()
        self.began_at: float | None = None

    def beat_if_open_since(self, latest: float) -> None:
        """It never waits for its turn, which would keep the other connections from their beats."""
        if not self.turn.acquire(blocking=False):
            return
        try:
            is_long = self.began_at is not None and self.began_at < latest
            if is_long and self.info.transaction_status == extensions.TRANSACTION_STATUS_INTRANS:
                self.cursor().execute("SHOW jit")  # unlike a SELECT, it takes no snapshot
        finally:
            self.turn.release()


class Pulse:
    def __init__(self, engine: Engine) -> None:
        self._open: dict[Connection, _Connection] = {}
        event.listen(engine, "do_connect", _use_our_connections)
        event.listen(engine, "connect", _set_deadlines)
        event.listen(engine, "begin", self._begin)
        for ending in "commit", "rollback":
            event.listen(engine, ending, self._end)
        threading.Thread(target=self._beat, name="pulse", daemon=True).start()

    def _begin(self, connection: Connection) -> None:
        opened = connection.connection.dbapi_connection
        assert isinstance(opened, _Connection)
        opened.began_at, self._open[connection] = time.monotonic(), opened

    def _end(self, connection: Connection) -> None:
        if opened := self._open.pop(connection, None):
            with opened.turn:  # a beat after the end would open another transaction
                opened.began_at = None

    def _beat(self) -> None:
        pause = SILENCE_SECONDS / _BEATS_IN_A_SILENCE
        while True:
            time.sleep(pause)
            for each in list(self._open.values()):
                with suppress(psycopg2.Error):
                    each.beat_if_open_since(time.monotonic() - pause)


def _use_our_connections(_dialect: object, _record: object, _arguments: object, options: dict[str, Any]) -> None:
    options["connection_factory"] = _Connection


def _set_deadlines(connection: Any, _record: object) -> None:
    """The keepalives notice a host that has vanished in the middle of a statement."""
    connection.cursor().execute(
        f"SET idle_in_transaction_session_timeout = '{SILENCE_SECONDS}s';"
        "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3"
    )
    connection.commit()
