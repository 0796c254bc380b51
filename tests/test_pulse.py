"""A slow process keeps its locks, and a frozen one loses them."""

import subprocess
import sys
import time

import psutil

from models.database import Lock, transaction, try_lock
from tests.support import wait_until

HOLDER = """
import sys
from models import pulse
pulse.SILENCE_SECONDS = 2
from models.database import Lock, lock, transaction
with transaction() as session:
    lock(session, Lock.DISPATCH)
    print(flush=True)
    sys.stdin.read()
"""


def is_free():
    with transaction() as session:
        return try_lock(session, Lock.DISPATCH)


def test_only_a_frozen_process_loses_its_lock_and_then_cannot_commit(database):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER], text=True, **pipes) as holder:
        holder.stdout.readline()
        time.sleep(3)
        assert not is_free()
        psutil.Process(holder.pid).suspend()
        try:
            wait_until(is_free)
        finally:
            psutil.Process(holder.pid).resume()
        assert "sqlalchemy.exc" in holder.communicate()[1]
