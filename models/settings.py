"""The settings that come from the environment, and the places under the home folder."""

import hashlib
import os
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

from platformdirs import user_data_path

from models.errors import BadInputError, GripewatchError
from models.redaction import remember
from models.server_urls import checked_database_url, checked_redis_url

# A socket's whole path may be 103 bytes on macOS; this leaves room for its name.
_LONGEST_SOCKET_FOLDER = 80


@dataclass(frozen=True)
class Settings:
    home: Path
    own_database_url: str | None = field(repr=False)
    own_redis_url: str | None = field(repr=False)

    @property
    def logs(self) -> Path:
        return self.home / "logs"

    @property
    def token_file(self) -> Path:
        return self.home / "token"

    def make_home(self) -> None:
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise BadInputError(f"GRIPEWATCH_HOME: cannot use {self.home}: {error.strerror}") from None

    def socket_folder(self, server: str) -> Path:
        """An embedded server's folder, by a path that is short enough for a socket."""
        folder = self.home / server
        return folder if len(bytes(folder)) <= _LONGEST_SOCKET_FOLDER else _short_link(self.home) / server

    def database_url(self) -> str:
        if not self.own_database_url:
            return f"postgresql://gripewatch@/postgres?port=5432&host={quote(str(self.socket_folder('postgres')))}"
        return checked_database_url(self.own_database_url)

    def redis_url(self) -> str:
        if not self.own_redis_url:
            return f"unix://{quote(str(self.socket_folder('redis')))}/redis.sock"
        return checked_redis_url(self.own_redis_url)

    def token(self) -> str:
        if token := os.environ.get("GRIPEWATCH_TOKEN", "").strip():
            return remember(token)
        if not self.token_file.exists():
            self._generate_token()
        if token := self.token_file.read_text().strip():
            return remember(token)
        raise GripewatchError(f"{self.token_file} is empty; delete it to get a new token")

    def _generate_token(self) -> None:
        self.make_home()
        draft = self.home / f"token.{os.getpid()}"
        draft.touch(mode=0o600)
        draft.write_text(secrets.token_urlsafe(32) + "\n")
        try:
            self.token_file.hardlink_to(draft)
        except FileExistsError:
            pass  # another role got there first, and its token stands
        finally:
            draft.unlink()


def settings() -> Settings:
    home = os.environ.get("GRIPEWATCH_HOME") or user_data_path("gripewatch")
    return Settings(
        home=Path(home).expanduser().resolve(),
        own_database_url=os.environ.get("DATABASE_URL") or None,
        own_redis_url=os.environ.get("REDIS_URL") or None,
    )


def _short_link(home: Path) -> Path:
    links = Path(f"/tmp/gripewatch-{os.getuid()}")
    links.mkdir(mode=0o700, exist_ok=True)
    found = links.lstat()
    if found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise GripewatchError(f"{links} is not private to this user; remove it, or use a shorter GRIPEWATCH_HOME")
    link = links / hashlib.sha256(bytes(home)).hexdigest()[:16]
    with suppress(FileExistsError):
        link.symlink_to(home)
    return link
