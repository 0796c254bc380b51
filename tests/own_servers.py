"""Servers as a user might have set them up, well or badly."""

import subprocess
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import psycopg2

from gripewatch.stack.programs import server_programs
from tests.running import free_port
from tests.support import wait_until


def administer(servers, statement, database="postgres"):
    with closing(psycopg2.connect(servers.database_url(), dbname=database)) as connection:
        connection.autocommit = True
        connection.cursor().execute(statement)


@contextmanager
def own_redis(*lines):
    """On a port and on a socket, with these lines in its config."""
    with TemporaryDirectory() as folder:
        redis = SimpleNamespace(port=free_port(), socket=Path(folder, "redis.sock"))
        usual = ["bind 127.0.0.1", f"port {redis.port}", f"unixsocket {redis.socket}", 'save ""']
        Path(folder, "config").write_text("\n".join([*usual, *lines]))
        command = [server_programs() / "valkey-server", "config"]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as server:
            try:
                wait_until(redis.socket.exists)
                yield redis
            finally:
                server.kill()
