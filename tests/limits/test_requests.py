"""A real web server, under a cap on memory and time, refuses each request past a limit and goes on."""

import json
import os
import subprocess

import httpx
import pytest

from gripewatch.web.api.intake import MAX_RECORDS
from gripewatch.web.limits import MAX_BODY_BYTES, MAX_UPLOAD_BYTES
from tests.limits.capped import ONE_THREAD, caps
from tests.limits.test_files import gzipped
from tests.running import PROGRAM, TOKEN, free_port
from tests.support import add_app, wait_until
from tests.web.client import bearer

INTAKE, IMPORTS = "/api/v1/apps/wallet/reviews", "/api/v1/apps/wallet/imports"
PREVIEW = "/api/v1/apps/wallet/labels/preview"
JSON, FORM, MULTIPART = "application/json", "application/x-www-form-urlencoded", "multipart/form-data; boundary=b"
FIELD = b'--b\r\nContent-Disposition: form-data; name="columns"\r\n\r\n'
FILE = b'--b\r\nContent-Disposition: form-data; name="file"; filename="export"\r\n\r\n'
END = b"\r\n--b--\r\n"


@pytest.fixture(scope="module")
def web(servers):
    port = free_port()
    env = os.environ | ONE_THREAD | {"GRIPEWATCH_HOME": str(servers.home), "GRIPEWATCH_TOKEN": TOKEN}
    command = [PROGRAM, "run", "web", "--port", str(port)]
    with (
        subprocess.Popen(command, env=env, preexec_fn=caps(megabytes=1000, seconds=60)) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=bearer(), timeout=120) as http,
    ):
        try:
            wait_until(lambda: http.get("/healthz").is_success, 120, despite=httpx.TransportError)
            yield http
        finally:
            server.terminate()


def chunked(start, size):
    """With no Content-Length."""
    yield start
    yield from [b" " * 1_000_000] * (size // 1_000_000 + 1)


PAST = {
    "a large body": (INTAKE, JSON, lambda: b" " * (MAX_BODY_BYTES + 1), 413, "32,000,000 bytes"),
    "a large chunked body": (INTAKE, JSON, lambda: chunked(b"[", MAX_BODY_BYTES), 413, "32,000,000 bytes"),
    "one that claims to be an upload": (INTAKE, MULTIPART, lambda: chunked(b"[", MAX_BODY_BYTES), 413, "32,000,000"),
    "many records": (INTAKE, JSON, lambda: b"[" + b"0," * MAX_RECORDS + b"0]", 413, "50,000 records"),
    "many values": (INTAKE, FORM, lambda: b"[[" + b'{"":{}},' * 3_900_000 + b"0]]", 413, "3,000,000 JSON values"),
    "many strings": (INTAKE, JSON, lambda: b"[" + b'"",' * 10_000_000 + b"0]", 413, "3,000,000 JSON values"),
    "nesting": (INTAKE, JSON, lambda: b"[" * 201 + b"]" * 201, 400, "200 levels"),
    "a long review": (INTAKE, JSON, lambda: json.dumps([{"text": "a" * 250_001}]), 422, "limit of 250,000"),
    "many values elsewhere": (PREVIEW, JSON, lambda: json.dumps({"features": [{}] * 50_001}), 413, "50,000 JSON"),
    "nesting elsewhere": (PREVIEW, JSON, lambda: b'{"a":' * 10_000, 400, "200 levels"),
    "many features": (
        PREVIEW,
        JSON,
        lambda: json.dumps({"features": [{"name": str(at), "definition": "a"} for at in range(501)]}),
        422,
        "at most 500 items",
    ),
    "a stranger's form": ("/sign-in", FORM, lambda: b"token=" + b"a" * 20_000, 413, "20,000 bytes"),
    "many fields": (IMPORTS, FORM, lambda: b"a=1&" * 100_000, 400, "fields is 1000"),
    "many parts": (IMPORTS, MULTIPART, lambda: (FIELD + b"a\r\n") * 100_000, 400, "fields is 1000"),
    "many files": (IMPORTS, MULTIPART, lambda: (FILE + b"a\r\n") * 2000, 400, "files is 1000"),
    "a long field": (IMPORTS, MULTIPART, lambda: FIELD + b"a" * 2_000_000 + END, 400, "1024KB"),
    "a large chunked upload": (IMPORTS, MULTIPART, lambda: chunked(FILE, MAX_UPLOAD_BYTES), 413, "200,000,000"),
    "an upload of 10 GB, packed": (
        IMPORTS,
        MULTIPART,
        lambda: FILE + gzipped(b"", b"a", 10_000) + END,
        422,
        "200 times",
    ),
}


@pytest.mark.parametrize("case", PAST)
def test_a_request_past_a_limit_is_refused(web, database, case):
    add_app()
    path, kind, body, status, message = PAST[case]
    answer = web.post(path, content=body(), headers={"Content-Type": kind})
    assert (answer.status_code, message in answer.text) == (status, True), answer.text


def test_marks_inside_text_are_not_values(web, database):
    add_app()
    records = [{"id": str(at), "text": '\\"[{,' * 50_000, "created_at": "2025-03-04"} for at in range(25)]
    assert web.post(INTAKE, json=records).status_code == 202
