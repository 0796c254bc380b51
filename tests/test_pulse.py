"""A slow process keeps its locks, and a frozen one loses them."""

import subprocess
import sys
import time

import psutil
import pytest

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


RACING = """
import time
from sqlalchemy import insert
from models import pulse
pulse._BEATS_IN_A_SILENCE = 25_000
from models.bulk import copy_rows
from models.database import transaction
from models.tables.apps import Setting
from models.tables.totals import Total
"""
COPYING = """
with transaction() as session:
    for number in range(1500):
        sum(range(20_000))  # holds the GIL, so that a beat gets it just as the COPY starts
        copy_rows(session, Total, ["kind", "owner_id", "amount"], [("test", number, 1)])
"""
LOOKING_LATE = """
with transaction() as session:
    session.connection(execution_options={"isolation_level": "REPEATABLE READ"}).exec_driver_sql("SET LOCAL jit = off")
    time.sleep(0.3)
    with transaction() as other:
        other.execute(insert(Setting).values(name="late", value={}))
    assert session.get(Setting, "late")
"""


@pytest.mark.parametrize("work", [COPYING, LOOKING_LATE], ids=["breaks no COPY", "takes no snapshot"])
def test_a_beat_leaves_its_transaction_as_it_is(database, work):
    done = subprocess.run([sys.executable, "-c", RACING + work], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
