"""Hosts in network namespaces, around one that serves Postgres and Redis over TLS and with passwords."""

import os
import secrets
import shutil
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from urllib.parse import quote

from sqlalchemy import text

from gripewatch.stack.servers import embedded_servers
from gripewatch.stack.supervisor import Service, Supervisor
from models.database import engine
from models.settings import Settings
from tests.running import PROGRAM
from tests.support import wait_until

HUB, HUB_BY_ANOTHER_NAME = "10.77.0.1", "10.77.0.2"


def sh(command):
    subprocess.run(command, shell=True, check=True, capture_output=True)


def enter_a_network_of_our_own():
    """Starts this program again in new namespaces, which vanish with it."""
    if not os.environ.get("IN_OWN_NETWORK"):
        os.execvpe("unshare", ["unshare", "--net", "--mount", *sys.orig_argv], os.environ | {"IN_OWN_NETWORK": "1"})
    sh("mkdir -p /run/netns && mount -t tmpfs tmpfs /run/netns && ip link set lo up && ip link add hub type bridge")
    sh(f"ip addr add {HUB}/24 dev hub && ip addr add {HUB_BY_ANOTHER_NAME}/24 dev hub && ip link set hub up")


def add_host(number):
    sh(
        f"ip netns add h{number} && ip link add v{number} type veth peer name eth0 netns h{number}"
        f" && ip link set v{number} master hub up && ip -n h{number} addr add 10.77.0.{number + 10}/24 dev eth0"
        f" && ip -n h{number} link set eth0 up && ip -n h{number} link set lo up"
    )


def scorer_on(number, hub_home, env):
    """It has a name, a home and a cache of its own, and cannot see the hub's home."""
    own = {"GRIPEWATCH_HOME": f"{hub_home}/own", "XDG_CACHE_HOME": f"{hub_home}/cache"}
    script = f'hostname h{number} && mount -t tmpfs tmpfs "$0" && exec "$1" run scorer'
    command = ["ip", "netns", "exec", f"h{number}", "unshare", "--uts", "sh", "-c", script, str(hub_home), PROGRAM]
    return Service(f"scorer-{number}", "scorer", command, {"env": os.environ | own | env, "cwd": "/"})


def make_certificate(folder, name):
    subprocess.run(
        [
            *f"openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=hub -addext subjectAltName=IP:{HUB}".split(),
            *("-keyout", folder / f"{name}.key", "-out", folder / f"{name}.crt"),
        ],
        check=True,
        capture_output=True,
    )
    return folder / f"{name}.crt"


@contextmanager
def hub(folder):
    """Gives its supervisor, and leaves DATABASE_URL and REDIS_URL set."""
    settings, password = Settings(folder / "hub", None, None), secrets.token_hex(16)
    certificate = make_certificate(folder, "server")
    os.environ.update(GRIPEWATCH_HOME=str(settings.home), DATABASE_URL="", REDIS_URL="")
    with Supervisor(settings) as supervisor:
        postgres, redis = embedded_servers(settings)
        data = next(settings.home.glob("postgres/**/PG_VERSION")).parent
        for name in "server.crt", "server.key":
            shutil.chown(shutil.copy(folder / name, data), data.owner())
        (data / "pg_hba.conf").write_text("local all all trust\nhostssl all all 10.77.0.0/24 scram-sha-256\n")
        tls = f"--tls-port 6379 --tls-auth-clients no --bind {HUB} {HUB_BY_ANOTHER_NAME} --requirepass {password}"
        files = ["--tls-cert-file", str(certificate), "--tls-key-file", str(folder / "server.key")]
        supervisor.start(
            [
                replace(postgres, command=[*postgres.command, "--listen_addresses=*", "--ssl=on"]),
                replace(redis, command=[*redis.command, *tls.split(), *files]),
            ]
        )
        with wait_until(engine().connect, despite=Exception).execution_options(isolation_level="AUTOCOMMIT") as admin:
            admin.execute(text(f"CREATE ROLE team LOGIN PASSWORD '{password}'"))
            admin.execute(text("CREATE DATABASE reviews OWNER team"))
        trusted = quote(str(certificate))
        os.environ.update(
            DATABASE_URL=f"postgresql://team:{password}@{HUB}/reviews?sslmode=verify-full&sslrootcert={trusted}",
            REDIS_URL=f"rediss://:{password}@{HUB}:6379/0?ssl_ca_certs={trusted}",
        )
        yield supervisor
