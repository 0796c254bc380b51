"""What every part of a config or features file has in common."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo

MAX_NAME_LENGTH = 100
MAX_URL_LENGTH = 8000


def _fits_a_url(name: str) -> str:
    if not (name[:1].isalnum() and name.isprintable() and len(name) <= MAX_NAME_LENGTH) or set(name) & set("/\\?#%"):
        raise ValueError(
            f"must be up to {MAX_NAME_LENGTH} characters, start with a letter or digit, and hold none of / \\ ? # %"
        )
    return name


def check_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.split() == [url]
    except ValueError:
        usable = False
    if not usable:
        raise ValueError("must be a URL that starts with http:// or https://")
    return url


def _without_password(url: str) -> str:
    if "@" in urlsplit(url).netloc:
        raise ValueError("holds a password; give the URL as {env: NAME} or {file: PATH}")
    return url


def _folder_or_hub_name(model: str, info: ValidationInfo) -> str:
    folder = relative_to_file(model, info)
    return str(folder) if folder.is_dir() else model


ModelName = Annotated[str, Field(min_length=1), AfterValidator(_folder_or_hub_name)]
Name = Annotated[str, AfterValidator(_fits_a_url)]
PlainUrl = Annotated[
    str, Field(max_length=MAX_URL_LENGTH), AfterValidator(check_url), AfterValidator(_without_password)
]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, hide_input_in_errors=True)


class PlacedError(ValueError):
    """A fault that a validator finds further down than the value that it was given."""

    def __init__(self, cause: str, *place: str | int) -> None:
        super().__init__(cause)
        self.place = place


def relative_to_file(path: str, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    try:
        whole = (folder / Path(path).expanduser()).absolute()
        # It may be made later, and another user's process may be the one that reads it.
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            whole.stat()
    except (RuntimeError, OSError) as error:  # an unknown ~user, or too long a name
        raise ValueError(f"is not a usable path: {getattr(error, 'strerror', error)}") from None
    return whole


def refuse_repeats(names: Iterable[str], what: str) -> None:
    seen = set()
    for index, name in enumerate(names):
        if name.casefold() in seen:
            raise PlacedError(f"there is already {what} named {name!r}", index, "name")
        seen.add(name.casefold())
