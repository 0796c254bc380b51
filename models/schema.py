"""What every part of a config or features file has in common."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationInfo


def _fits_a_url(name: str) -> str:
    if not re.fullmatch(r"\w[\w .-]{0,99}", name):
        raise ValueError("must be up to 100 letters, digits, spaces, dots, dashes and underscores")
    return name


Name = Annotated[str, AfterValidator(_fits_a_url)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, hide_input_in_errors=True)


class PlacedError(ValueError):
    """A fault that a validator finds further down than the value that it was given."""

    def __init__(self, cause: str, *place: str | int) -> None:
        super().__init__(cause)
        self.place = place


def relative_to_file(path: str, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    return (folder / Path(path).expanduser()).absolute()


def refuse_repeats(names: Iterable[str], what: str) -> None:
    seen = set()
    for index, name in enumerate(names):
        if name.casefold() in seen:
            raise PlacedError(f"there is already {what} named {name!r}", index, "name")
        seen.add(name.casefold())
