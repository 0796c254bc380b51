import gc
from functools import cache
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from sqlalchemy import text

from gripewatch.demo.receiver import Receiver
from migrations.upgrade import declared_schema
from models.database import transaction
from producers.redis_client import redis_client
from tests.remembering import open_remembering_encoder
from tests.running import Stack
from tests.support import bare_servers

hypothesis_settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")

# As in the program: the collector would walk torch's modules again and again.
gc.set_threshold(50_000)


def pytest_collection_finish():
    gc.freeze()


def pytest_unconfigure():
    gc.unfreeze()  # or triton, which torch's CUDA build brings, lists its objects as leaks


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share a worker, and so do all that need the stack, which then starts only once."""
    for item in items:
        group = "stack" if "stack" in item.fixturenames else item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group(name=group))


@pytest.fixture(autouse=True, scope="session")
def _away_from_the_users_data(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in ("DATABASE_URL", "REDIS_URL", "GRIPEWATCH_TOKEN"):
            patch.delenv(name, raising=False)
        patch.setenv("GRIPEWATCH_HOME", str(tmp_path_factory.mktemp("unused") / "home"))
        yield


@pytest.fixture(autouse=True, scope="session")
def _each_text_is_encoded_once():
    with patch("workers.scoring.devices.open_encoder", open_remembering_encoder):
        yield


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    with bare_servers(tmp_path_factory.mktemp("servers") / "home") as settings:
        yield settings


@cache
def _tables():
    return [table.name for table in reversed(declared_schema().sorted_tables)]


@pytest.fixture
def database(servers, monkeypatch):
    """Points this process at the servers, emptied. Call the fixture's value to empty them again."""
    monkeypatch.setenv("GRIPEWATCH_HOME", str(servers.home))

    def empty():
        with transaction() as session:
            session.execute(text(";".join(f"DELETE FROM {table}" for table in _tables())))
        redis_client().flushall()

    empty()
    return empty


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """A whole `gripewatch up`, started from a folder that has a `models` package of its own."""
    folder = tmp_path_factory.mktemp("stack")
    (folder / "models").mkdir()
    (folder / "models" / "__init__.py").write_text("raise SystemExit('imported from the current folder')")
    with Stack(folder).running() as running:
        yield running


class _AppsReceiver(Receiver):
    """The stack's one channel also hears that an earlier test's incident is closed, so `Stack.watch` names the app."""

    app = None

    def of_type(self, kind):
        return [data for data in super().of_type(kind) if self.app in (None, data.get("app"))]


@pytest.fixture
def receiver():
    with _AppsReceiver() as listening:
        yield listening
