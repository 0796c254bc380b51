import subprocess
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest

from gripewatch.operations.doctor import postgres as examined
from gripewatch.operations.doctor import redis_server
from gripewatch.operations.doctor.postgres import postgres_checks
from gripewatch.operations.doctor.redis_server import redis_checks
from gripewatch.stack.servers import embedded_servers
from gripewatch.stack.supervisor import Supervisor
from migrations.upgrade import upgrade
from models.settings import Settings
from tests.doctor.support import assert_named, troubles
from tests.own_servers import administer, own_redis
from tests.running import free_port
from tests.support import wait_until


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    """On a port, without TLS. The user `team` needs a password, and owns the database `team`."""
    settings, port = Settings(tmp_path_factory.mktemp("postgres"), None, "unused"), free_port()
    with Supervisor(settings) as supervisor:
        (service,) = embedded_servers(settings)
        rules = "host all gripewatch all trust\nhost all team,guest,busy all scram-sha-256\n"
        (settings.home / "postgres" / "data" / "pg_hba.conf").write_text(rules)
        listening = ["--listen_addresses=127.0.0.1", f"--port={port}"]
        supervisor.start([replace(service, command=[*service.command, *listening])])
        host = f"127.0.0.1:{port}"
        server = SimpleNamespace(host=host, database_url=lambda: f"postgresql://gripewatch@{host}/postgres")
        wait_until(lambda: administer(server, "CREATE USER team PASSWORD 'p@ss word'") or True, despite=Exception)
        administer(server, "CREATE USER guest PASSWORD 'guest'; CREATE USER busy PASSWORD 'busy' CONNECTION LIMIT 0")
        for database in "team OWNER team", "empty", "latin ENCODING LATIN1 TEMPLATE template0":
            administer(server, f"CREATE DATABASE {database}")
        server.team_url = f"postgresql://team:p@ss%20word@{host}/team"
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("DATABASE_URL", server.team_url)
            upgrade()
        yield server


def test_a_sound_database(postgres, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", postgres.team_url)
    assert [each.subject for each in postgres_checks() if each.verdict == "ok"] == ["DATABASE_URL", "clock", "schema"]
    assert troubles(postgres_checks()) == []


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("team:12/hunter2@HOST/team", ["not a valid URL"]),
        ("team:hunter2@127.0.0.1:CLOSED/team", ["refused", "start the server"]),
        ("team:hunter@hunter2@HOST/team", ["password authentication failed", "correct the user and password"]),
        ("team@HOST/team?password=hunter2@hunter2", ["password authentication failed"]),
        ("stranger:hunter2@HOST/team", ["no pg_hba.conf entry", "allow this host"]),
        ("busy:busy@HOST/team", ["too many", "limit"]),
        ("guest:guest@HOST/team", ["permission denied", "grant"]),
        ("guest:guest@HOST/empty", ["warning", "cannot create tables"]),
        ("gripewatch@HOST/nothing", ["does not exist", "create it"]),
        ("gripewatch@HOST/team?sslmode=require", ["does not support SSL", "correct sslmode"]),
        ("gripewatch@HOST/team?colour=red", ["invalid", "correct the options"]),
        ("gripewatch@/team?host=db.example&hostaddr=127.0.0.1&port=PORT", ["warning", "not encrypted"]),
        ("gripewatch@HOST/latin", ["failed", "LATIN1", "createdb"]),
        ("gripewatch@HOST/empty", ["failed schema", "not set up", "migrate"]),
        ("gripewatch@HOST/team?options=-cdefault_transaction_read_only%3Don", ["failed", "read-only"]),
        ("gripewatch@HOST/team?options=-csynchronous_commit%3Doff", ["warning", "synchronous_commit"]),
    ],
)
def test_a_wrong_database(postgres, monkeypatch, url, words):
    url = url.replace("HOST", postgres.host).replace("CLOSED", str(free_port()))
    monkeypatch.setenv("DATABASE_URL", "postgresql://" + url.replace("PORT", postgres.host.partition(":")[2]))
    found = troubles()
    assert_named(found, *words)
    assert "hunter" not in str(found)


def test_an_older_and_a_newer_schema(postgres, monkeypatch):
    administer(postgres, "CREATE DATABASE other")
    monkeypatch.setenv("DATABASE_URL", f"postgresql://gripewatch@{postgres.host}/other")
    upgrade("0001")
    assert_named(troubles(), "failed schema: revision 0001 is older", "migrate")
    administer(postgres, "UPDATE alembic_version SET version_num = '9000'", "other")
    assert_named(troubles(), "failed schema", "9000, which is newer", "-> upgrade gripewatch")


def test_an_old_server_and_a_wrong_clock(postgres, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", postgres.team_url)
    monkeypatch.setattr(examined, "OLDEST_POSTGRES", 99)
    assert_named(troubles(postgres_checks()), "failed", "too old")
    for shift, words in (60, "60 s ahead of"), (-3600, "3,600 s behind"):
        monkeypatch.setattr(examined, "time", SimpleNamespace(time=lambda shift=shift: time.time() + shift))
        assert_named(troubles(postgres_checks()), "failed clock", words)


@pytest.mark.parametrize(
    ("lines", "url", "words"),
    [
        ([], "redis://:hunter2@127.0.0.1:CLOSED", ["refused", "start the server"]),
        ([], "redis://:123/hunter2@HOST", ["not a valid URL"]),
        ([], "redis://HOST?password=hunter2&colour=red", ["takes only the options"]),
        ([], "redis://HOST/first", ["by a number"]),
        ([], "redis://HOST/99", ["lower database number"]),
        ([], "redis://127.1:PORT", ["warning", "not encrypted"]),
        (["requirepass other"], "redis://HOST?password=hunter2", ["failed", "correct the user and password"]),
        (["requirepass other"], "redis://HOST", ["failed", "correct the user and password"]),
        (["maxmemory 1gb", "maxmemory-policy allkeys-lru"], "redis://HOST", ["failed", "allkeys-lru", "noeviction"]),
        (["maxmemory-policy volatile-lru"], "redis://HOST", ["warning", "volatile-lru"]),
        (["maxmemory 100kb"], "redis://HOST", ["failed", "nearly full"]),
        (["replicaof 127.0.0.1 CLOSED"], "redis://HOST", ["failed", "replica"]),
        (["cluster-enabled yes", "cluster-port CLOSED"], "redis://HOST", ["failed", "cluster"]),
    ],
)
def test_a_wrong_redis(monkeypatch, lines, url, words):
    closed = str(free_port())
    with own_redis(*(line.replace("CLOSED", closed) for line in lines)) as redis:
        url = url.replace("HOST", "127.0.0.1:PORT").replace("PORT", str(redis.port)).replace("CLOSED", closed)
        monkeypatch.setenv("REDIS_URL", url)
        found = troubles(redis_checks())
    assert_named(found, "REDIS_URL", *words)
    assert "hunter" not in str(found)


def test_an_old_redis(servers, monkeypatch):
    monkeypatch.setenv("REDIS_URL", servers.redis_url())
    assert troubles(redis_checks()) == []
    monkeypatch.setattr(redis_server, "OLDEST_REDIS", 99)
    assert_named(troubles(redis_checks()), "too old")


def test_redis_over_tls(tmp_path, monkeypatch):
    key, certificate, port = tmp_path / "key", tmp_path / "certificate", free_port()
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=redis -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    with own_redis(f"tls-port {port}", f"tls-key-file {key}", f"tls-cert-file {certificate}", "tls-auth-clients no"):
        monkeypatch.setenv("REDIS_URL", f"rediss://127.0.0.1:{port}")
        assert_named(troubles(redis_checks()), "certificate verify failed", "ssl_ca_certs")
        monkeypatch.setenv("REDIS_URL", f"redis://127.0.0.1:{port}")
        assert_named(troubles(redis_checks()), "use rediss://")
        monkeypatch.setenv("REDIS_URL", f"rediss://127.0.0.1:{port}?ssl_ca_certs={certificate}")
        assert [each.message[-16:] for each in redis_checks()] == ["answers over TLS"]
