"""The faults. Each is a generator that strikes, gives how long it lasts, and then lets go."""

import shutil
import time
from contextlib import suppress
from functools import partial
from uuid import uuid4

import psutil
from kombu.exceptions import OperationalError
from redis import RedisError
from sqlalchemy.exc import DBAPIError

from benchmarks.faults.rig import DISK_SIZE
from benchmarks.faults.traffic import BUSY_APP
from benchmarks.scratch import sql
from benchmarks.tampering import POISON
from gripewatch.stack.roles import Role
from models.database import Lock, database_time, transaction
from models.tables.apps import app_named
from producers.celery_app import celery_app
from producers.redis_client import redis_client
from workers.alerting.notices import NoticeType
from workers.alerting.outbox import post, wake_channels

despite_others = partial(suppress, DBAPIError, RedisError, psutil.Error)

_HOLDS_LOCK = "SELECT FROM pg_locks WHERE locktype = 'advisory' AND granted AND classid IN ({})"
_AT_WORK = {
    "scorer": "SELECT FROM batches WHERE started",
    "alerting": _HOLDS_LOCK.format(f"{Lock.WATCH}, {Lock.DISPATCH}"),
    "delivery": _HOLDS_LOCK.format(Lock.CHANNEL),
    "web": _HOLDS_LOCK.format(Lock.INTAKE),
}


def post_a_notice():
    with transaction() as session:
        app = app_named(session, BUSY_APP)
        post(session, app, NoticeType.TEST, uuid4(), {"message": "a probe"}, ["steady"], database_time(session))


def _once_at_work(run, name):
    """Gives a process work, and waits a little for the moment when it is in the middle of it."""
    with despite_others():
        run.traffic.push_ordinary(200)
        if name == "delivery":
            post_a_notice()
            wake_channels()
        deadline, is_at_work = time.monotonic() + 4, _AT_WORK.get(name, _AT_WORK["scorer"])
        while not (caught := bool(sql(is_at_work))) and time.monotonic() < deadline:
            time.sleep(0.002)
        run.caught_at_work += caught


def _signal(processes, action):
    for process in processes:
        with despite_others():
            action(process)


def killed(name, run, members=slice(1)):
    family = run.rig.family(name)
    _once_at_work(run, name)
    _signal(family[members], psutil.Process.kill)
    yield 0


def supervisor_killed(run):
    _once_at_work(run, "scorer")
    run.rig.process.kill()
    yield 0


def frozen_and_resumed(name, run):
    """Another worker takes its work over, and then it wakes up with what it held."""
    with run.rig.spare(name):
        family = run.rig.family(name)
        _once_at_work(run, name)
        _signal(family, psutil.Process.suspend)
        yield 28
        _signal(family, psutil.Process.resume)
        time.sleep(2)


def frozen_for_good(name, run, members=slice(None)):
    family = run.rig.family(name)[members]
    _once_at_work(run, name)
    _signal(family, psutil.Process.suspend)
    yield 0


def scorer_deaf(run):
    """It stays connected, and takes no more tasks."""
    with despite_others(OperationalError):
        celery_app().control.cancel_consumer("live")
    yield 0


def redis_emptied(run):
    """While batches wait in it."""
    _signal(scorer := run.rig.family("scorer"), psutil.Process.suspend)
    with despite_others():
        deadline = time.monotonic() + 4
        while not redis_client().llen("live") and time.monotonic() < deadline:
            time.sleep(0.01)
        redis_client().flushall()
    _signal(scorer, psutil.Process.resume)
    yield 0


def connections_cut(run):
    _once_at_work(run, "scorer")
    for _ in range(5):
        with despite_others():
            redis_client().client_kill_filter(_type="normal")
            sql(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                " WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
            )
        time.sleep(0.2)
    yield 0


def disk_full(run):
    """Half of the time, the write-ahead log needs room too, which takes Postgres down."""
    run.traffic.push_ordinary(200)
    with suppress(OSError), (run.rig.home / "ballast").open("wb", buffering=0) as ballast:
        run.rig.resize_disk(shutil.disk_usage(run.rig.home).used + 2**26)
        while True:
            ballast.write(bytes(2**16))
    run.traffic.push_ordinary(1000)
    if run.chance.random() < 0.5:
        with despite_others():
            for _ in range(8):
                sql("SELECT pg_logical_emit_message(false, '', ''), pg_switch_wal()")
    yield 12
    (run.rig.home / "ballast").unlink()
    run.rig.resize_disk(DISK_SIZE)


def poisoned(run):
    run.traffic.push_ordinary(40, POISON)
    yield 0


def two_beats(run):
    with run.rig.spare("beat"):
        yield 12


FAULTS = {
    **{f"{name} killed": partial(killed, name) for name in [*map(str, Role), "postgres", "redis"]},
    **{
        f"{name}'s children killed": partial(killed, name, members=slice(1, None))
        for name in ("scorer", "alerting", "postgres")
    },
    "supervisor killed": supervisor_killed,
    **{f"{name} frozen and resumed": partial(frozen_and_resumed, name) for name in ("scorer", "alerting", "delivery")},
    **{f"{name} frozen for good": partial(frozen_for_good, name) for name in ("scorer", "alerting")},
    "scorer's child frozen for good": partial(frozen_for_good, "scorer", members=slice(1, None)),
    "scorer deaf": scorer_deaf,
    "redis emptied": redis_emptied,
    "connections cut": connections_cut,
    "disk full": disk_full,
    "a review that kills the scorer": poisoned,
    "two beats": two_beats,
}
