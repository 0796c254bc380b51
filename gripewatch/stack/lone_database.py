"""For commands that need only the database: the embedded one is started for them, if `up` is not running."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.exc import OperationalError

from gripewatch.stack.servers import embedded_postgres, stored_major
from gripewatch.stack.supervisor import Supervisor
from models.database import engine
from models.errors import GripewatchError
from models.revision import any_revision
from models.settings import settings


@contextmanager
def reachable_database(create: bool = False) -> Iterator[bool]:
    """Gives whether it was running already."""
    if settings().own_database_url or _answers():
        yield True
        return
    if not create and stored_major(settings()) is None:
        raise GripewatchError(f"there is no database in {settings().home}; is GRIPEWATCH_HOME or DATABASE_URL unset?")
    with Supervisor(settings()) as supervisor:
        supervisor.start([embedded_postgres(settings())])
        while not _answers():
            time.sleep(0.1)
            supervisor.tend()
            for log in supervisor.failing():
                raise GripewatchError(f"Postgres does not start; see {log}")
        yield False


def _answers() -> bool:
    try:
        with any_revision():
            engine().connect().close()
    except OperationalError:
        return False
    return True
