"""Distinct secrets are planted everywhere, everything is made to fail, and all that can be read is searched."""

import json
from base64 import b64encode
from contextlib import suppress
from unittest.mock import patch
from urllib.parse import quote
from uuid import uuid4

import httpx
import psutil
import pytest
from redis import Redis
from sqlalchemy import text

from migrations.upgrade import declared_schema
from models.database import database_time, transaction
from models.tables.apps import app_named
from tests.channels.fakes import Service
from tests.own_servers import administer, own_redis
from tests.running import Stack, free_port
from tests.stack.test_compose import SERVICES
from tests.support import wait_until
from workers.alerting.notices import NoticeType
from workers.alerting.outbox import post

MARK = "PLANTED"
SIGNING_KEY = b64encode(f"{MARK} for signing webhooks".encode()).decode()
TOKEN = f"{MARK}-token-é"
CHANNELS = {
    "hook": {"type": "webhook", "url": {"env": "HOOK"}, "secret": {"env": "SIGNING"}},
    "typo": {"type": "webhook", "url": {"env": "TYPO"}},
    "pagerduty": {"type": "pagerduty", "routing_key": {"env": "ROUTING"}},
    "slack": {"type": "slack", "url": {"env": "SLACK"}},
    "alertmanager": {"type": "alertmanager", "urls": [{"env": "ALERTMANAGER"}]},
    "apprise": {"type": "apprise", "url": {"env": "APPRISE"}},
}


class Echo(Service):
    """Refuses everything, and quotes what it was sent."""

    def answer(self, request):
        return 500, {"X-Echo": quote(f"{request.path} {request.content[:300]}")}


def planted(service):
    host = service.url.removeprefix("http://")
    return {
        "GRIPEWATCH_TOKEN": TOKEN,
        "GRIPEWATCH_LOG_LEVEL": "debug",
        "HOOK": f"http://me:{MARK}-hook@{host}/{MARK}-path?key={MARK}-query",
        "SIGNING": f"whsec_{SIGNING_KEY}",
        "TYPO": f"htp://[{MARK}-typo",
        "ROUTING": f"{MARK}routing".ljust(32, "0"),
        "SLACK": f"http://127.0.0.1:{free_port()}/services/{MARK}-slack",
        "ALERTMANAGER": f"http://me:{MARK}-alertmanager@{host}",
        "APPRISE": f"json://me:{MARK}-apprise@{host}/{MARK}-apprise-path",
        "PLAY": json.dumps({"client_email": "a@example.com", "private_key": f"{MARK}-play"}),
        "APPLE": f"-----BEGIN PRIVATE KEY-----\n{MARK}apple\n-----END PRIVATE KEY-----",
    }


def config(service):
    sources = [
        {"type": "google-play-api", "app": "com.example.app", "key": {"env": "PLAY"}},
        {"type": "app-store-connect", "app": "123456789", "key": {"env": "APPLE"}, "key_id": "ABC123DEFG"},
    ]
    app = {"name": "wallet", "features": [{"name": "login", "definition": "signing in"}], "channels": list(CHANNELS)}
    channels = [
        {"name": name} | settings | ({"base_url": service.url} if name == "pagerduty" else {})
        for name, settings in CHANNELS.items()
    ]
    app["sources"] = [source | {"base_url": service.url} for source in sources]
    return {"apps": [app], "channels": channels, "heartbeat": {"url": {"env": "HOOK"}}}


@pytest.fixture(scope="module")
def failing(servers, tmp_path_factory):
    """A stack whose every channel and source has failed."""
    folder = tmp_path_factory.mktemp("secrets")
    administer(servers, "CREATE DATABASE secrets")
    database = servers.database_url().replace("@/postgres", f":{MARK}@user@/secrets")
    with Echo() as service, own_redis(f"requirepass {MARK}-redis") as redis:
        urls = {
            "DATABASE_URL": f"{database}&password={MARK}@query&sslpassword={MARK}-tls",
            "REDIS_URL": f"unix://{redis.socket}?password={MARK}-redis&db=2",
        }
        (folder / "config.yaml").write_text(json.dumps(config(service)))
        stack = Stack(folder, planted(service) | urls)
        with stack.running("--config", "config.yaml"), patch.dict("os.environ", stack.env):
            with transaction() as session:
                facts, now = {"key": "a", "message": "a trial"}, database_time(session)
                post(session, app_named(session, "wallet"), NoticeType.MONITORING_RAISED, uuid4(), facts, CHANNELS, now)
            wait_until(lambda: len(rows("SELECT DISTINCT channel FROM deliveries WHERE error <> ''")) == len(CHANNELS))
            wait_until(lambda: len(rows("SELECT FROM polls WHERE cursor::text LIKE '%`key` is not%'")) == 2)
            yield stack


def rows(query):
    with transaction() as session:
        return session.execute(text(query)).all()


def assert_clean(texts):
    leaks = {
        place: content[max(0, at - 150) : at + 50]
        for place, content in texts.items()
        if (at := max(content.find(MARK), content.find(SIGNING_KEY))) >= 0
    }
    assert leaks == {}


def flower(stack, path, password=TOKEN, **options):
    return httpx.get(stack.flower_url + path, auth=("gripewatch", password), timeout=60, **options)


def flower_pages(stack, workers):
    tasks = list(flower(stack, "/api/tasks?limit=20").json()) + list(flower(stack, "/api/tasks?state=FAILURE").json())
    paths = ["/", "/broker", "/tasks", "/workers?json=1", "/metrics", "/nowhere", "/api/workers", "/api/tasks"]
    paths += ["/api/queues/length", "/tasks/datatable", f"/worker/{workers[0]}", *(f"/task/{each}" for each in tasks)]
    return {f"Flower {path}": flower(stack, path).text for path in paths}


def web_pages(stack):
    headers = {"Authorization": f"Bearer {TOKEN}".encode(), "Accept": "text/html"}
    paths = ["/", "/health", "/apps/wallet", "/readyz", "/metrics", "/api/v1/health", "/api/v1/apps", "/nowhere"]
    return {path: httpx.get(stack.url + path, headers=headers, timeout=60).text for path in paths}


def logs(stack):
    return {log.name: log.read_text() for log in [*stack.home.glob("logs/*"), stack.folder / "up.log"]}


def commands(stack, *lines):
    runs = {line: stack.run(*line.split(), expect=1) for line in lines}
    return {line: done.stdout + done.stderr for line, done in runs.items()}


def test_the_users_own_servers_replace_the_embedded_ones(failing):
    failing.post("wallet", [{"text": "It crashes", "created_at": "2026-03-01T12:00:00Z"}])
    assert failing.scored("wallet")["scored"] == 1
    assert not {"postgres", "redis"} & {each["role"] for each in failing.standing()["processes"]}
    assert not (failing.home / "postgres").exists()


def test_nothing_shows_a_secret_while_channels_sources_and_then_the_servers_fail(failing, servers):
    stack = failing
    workers = list(wait_until(lambda: flower(stack, "/api/workers?refresh=1").json()))
    family = psutil.Process(stack.process.pid).children(recursive=True)
    seen = flower_pages(stack, workers) | web_pages(stack)
    assert "broker_url" in seen[f"Flower /worker/{workers[0]}"]
    assert "HTTP 500" in seen["/health"]
    seen |= commands(stack, "check config.yaml", "channels test")
    seen |= {table: str(rows(f"SELECT * FROM {table}")) for table in declared_schema().tables}
    for process in family:
        with suppress(psutil.NoSuchProcess):
            seen[f"process {process.pid}"] = " ".join(process.cmdline())
    httpx.get(f"{stack.url}/{TOKEN}?token={TOKEN}")
    httpx.get(f"{stack.flower_url}/api/tasks?token={TOKEN}")
    assert_clean(seen | logs(stack))

    administer(servers, "ALTER DATABASE secrets ALLOW_CONNECTIONS false")
    administer(servers, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = 'secrets'")
    wait_until(lambda: flower(stack, "/api/tasks?state=FAILURE").json())
    redis = Redis.from_url(stack.env["REDIS_URL"])
    redis.config_set("requirepass", "another")
    redis.client_kill_filter(skipme=True)
    wait_until(lambda: "invalid username-password" in logs(stack)["polling.log"])
    seen = flower_pages(stack, workers) | web_pages(stack) | commands(stack, "migrate", "doctor --json")
    assert "out of reach" in seen["/"]
    assert_clean(seen | logs(stack))


def test_compose_puts_no_variable_on_a_command_line():
    for service in SERVICES.values():
        line = str([service.get("command"), service.get("healthcheck")])
        assert "$" not in line.replace("$$", "")  # only a doubled one is left for the container's shell


def test_guesses_at_flowers_password_are_limited_for_each_address(failing):
    guesser = {"X-Forwarded-For": "192.0.2.7"}
    assert [flower(failing, "/", "stale", headers=guesser).status_code for _ in range(12)] == [401] * 12
    answers = [flower(failing, "/api/tasks", f"guess {n}", headers=guesser).status_code for n in range(11)]
    assert answers == [401] * 9 + [429] * 2
    refusal = flower(failing, "/", headers=guesser)
    assert refusal.status_code == 429
    assert 0 < int(refusal.headers["Retry-After"]) <= 300
    assert flower(failing, "/").status_code == 200
