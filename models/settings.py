"""The settings that come from the environment, and the places under the home folder."""

import hashlib
import os
import secrets
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlsplit

from platformdirs import user_data_path

from models.errors import BadInputError, GripewatchError

# A socket's whole path may be 103 bytes on macOS; this leaves room for its name.
_LONGEST_SOCKET_FOLDER = 80


@dataclass(frozen=True)
class Settings:
    home: Path
    own_database_url: str | None
    own_redis_url: str | None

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
        return _checked("DATABASE_URL", self.own_database_url, ("postgresql", "postgres"))

    def redis_url(self) -> str:
        if not self.own_redis_url:
            return f"unix://{quote(str(self.socket_folder('redis')))}/redis.sock"
        return _checked("REDIS_URL", self.own_redis_url, ("redis", "rediss", "unix"))

    def token(self) -> str:
        if token := os.environ.get("GRIPEWATCH_TOKEN", "").strip():
            return token
        if not self.token_file.exists():
            self._generate_token()
        if token := self.token_file.read_text().strip():
            return token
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


def _checked(variable: str, url: str, schemes: tuple[str, ...]) -> str:
    """The messages quote no part of the URL, which may hold a password."""
    if url.partition("://")[0].partition("+")[0] not in schemes:
        raise BadInputError(f"{variable} must start with {' or '.join(f'{scheme}://' for scheme in schemes)}")
    try:
        urlsplit(url).port  # noqa: B018 - reading it checks it
    except ValueError:
        raise BadInputError(f"{variable} is not a valid URL; percent-encode any / ? # or @ in its password") from None
    return url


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
