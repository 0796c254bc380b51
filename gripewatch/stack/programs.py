"""Installs Postgres and Valkey from conda-forge, once for each user."""

import asyncio
import os
import shutil
from pathlib import Path

from filelock import FileLock

from gripewatch.console import say
from models.errors import GripewatchError
from models.paths import cache_folder

POSTGRES_MAJOR = 18  # for new data; what is stored stays with the major that wrote it
_VALKEY_MAJOR = 9


def installation_mark(major: int = POSTGRES_MAJOR) -> Path:
    """The file that is there once the servers are installed."""
    # Postgres will not run as root, and no other user can enter root's own cache.
    cache = Path("/var/cache/gripewatch") if os.geteuid() == 0 else cache_folder()
    return cache / f"postgres-{major}-valkey-{_VALKEY_MAJOR}" / "complete"


def server_programs(major: int = POSTGRES_MAJOR) -> Path:
    """The folder that holds `postgres`, `initdb` and `valkey-server`."""
    complete = installation_mark(major)
    prefix, cache = complete.parents[:2]
    if complete.exists():
        return prefix / "bin"
    previous_umask = os.umask(0o022)
    try:
        cache.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / "servers.lock"):
            if not complete.exists():
                say(f"Installing Postgres {major} and Valkey from conda-forge (once, about 200 MB)")
                shutil.rmtree(prefix, ignore_errors=True)
                asyncio.run(_install(major, prefix, cache / "packages"))
                complete.touch()
    except Exception as error:  # the installer's errors share no base class
        raise GripewatchError(
            f"could not install Postgres {major} and Valkey into {cache}: {error}\n"
            "Set DATABASE_URL and REDIS_URL to use servers of your own."
        ) from None
    finally:
        os.umask(previous_umask)
    return prefix / "bin"


async def _install(major: int, prefix: Path, downloads: Path) -> None:
    from rattler import VirtualPackage, install, solve

    wanted = [f"postgresql {major}.*", f"valkey-server {_VALKEY_MAJOR}.*"]
    records = await solve(["conda-forge"], wanted, virtual_packages=VirtualPackage.detect())
    await install(records, target_prefix=prefix, cache_dir=downloads)
