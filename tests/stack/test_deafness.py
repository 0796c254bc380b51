"""A worker stops when it no longer takes its tasks, and only then."""

import os
import signal
import subprocess

from producers.celery_app import Queue, Task, celery_app, send
from producers.redis_client import redis_client
from tests.running import PROGRAM
from tests.support import wait_until


def signed_at():
    return redis_client().zrange("gripewatch:alive", 0, -1, withscores=True)


def wait_for_a_heartbeat():
    last = signed_at()
    wait_until(lambda: signed_at() != last)


def test_a_reconnection_beside_a_waiting_message_is_not_deafness_but_a_cancelled_queue_is(servers, database):
    env = os.environ | {"DATABASE_URL": servers.database_url(), "REDIS_URL": servers.redis_url()}
    with subprocess.Popen([PROGRAM, "run", "delivery"], env=env, stderr=subprocess.PIPE, text=True) as worker:
        try:
            wait_until(signed_at)
            wait_for_a_heartbeat()
            worker.send_signal(signal.SIGSTOP)
            for kind in "normal", "pubsub":
                redis_client().client_kill_filter(_type=kind)
            wait_until(lambda: send(Task.PING_HEARTBEAT, Queue.DELIVERY) or redis_client().llen("delivery"))
            worker.send_signal(signal.SIGCONT)
            wait_until(lambda: not redis_client().llen("delivery"))
            wait_for_a_heartbeat()
            assert worker.poll() is None

            assert celery_app().control.cancel_consumer("delivery", reply=True, limit=1, timeout=30)
            wait_until(lambda: send(Task.PING_HEARTBEAT, Queue.DELIVERY) or worker.poll() is not None)
            assert (worker.returncode, "takes no tasks" in worker.stderr.read()) == (1, True)
        finally:
            worker.kill()
