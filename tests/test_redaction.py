import json
import subprocess
import sys
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kombu import Connection
from redis.connection import parse_url
from sqlalchemy import make_url

from models import redaction
from models.redaction import redacted, remember
from models.server_urls import checked_database_url, checked_redis_url

passwords = st.text(st.characters(codec="utf-8"), min_size=1)


@pytest.fixture(autouse=True)
def _nothing_known(monkeypatch):
    monkeypatch.setattr(redaction, "_known", frozenset())


@given(passwords, st.sampled_from(["{scheme}://me:{password}@host:1/2", "{scheme}://me@host:1/2?password={password}"]))
def test_every_library_reads_the_same_password_and_host(password, form):
    written = quote(password, safe="@:")
    database = make_url(checked_database_url(form.format(scheme="postgresql", password=written)))
    assert (database.host, database.password or database.query["password"]) == ("host", password)
    url = checked_redis_url(form.format(scheme="redis", password=written))
    assert parse_url(url) == {"username": "me", "password": password, "host": "host", "port": 1, "db": 2}
    assert (Connection(url).hostname, Connection(url).password) == ("host", password)


def test_what_is_masked():
    for secret in "a key\nof two lines", "gripewatch", "a1":
        remember(secret)
    assert redacted(repr("a key\nof two lines")) == "'***'"
    assert redacted("gripewatch a1 http://host:80/a@b") == "gripewatch a1 http://host:80/a@b"
    assert redacted("redis://:a@b@host/0?ssl_password=c&db=1") == "redis://:***@host/0?ssl_password=***&db=1"


def test_an_unforeseen_failure_keeps_its_secret_out_of_the_log_and_the_traceback(monkeypatch):
    program = """
import logging
from gripewatch.cli import main
from gripewatch.stack.logs import start_logging
from models.secrets import Secret
def fail(**_):
    try:
        int(Secret(env="A_KEY").reveal())
    except ValueError as error:
        logging.getLogger("a library").exception("failed: %s", error)
        raise
start_logging("web")
main.app = fail
main.main()
"""
    monkeypatch.setenv("A_KEY", "hunter2-hunter2")
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    logged, *traceback = done.stderr.strip().splitlines()
    assert done.returncode == 1
    assert json.loads(logged)["exception"].endswith("'***'")
    assert traceback[-1].endswith("'***'")
    assert "hunter2" not in done.stderr
