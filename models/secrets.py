"""A secret is named in the config, and read only by the process that needs it."""

import os
from pathlib import Path
from typing import Any, Self

from pydantic import ValidationInfo, field_validator, model_validator

from models.errors import GripewatchError
from models.redaction import remember
from models.schema import Strict, relative_to_file


class SecretError(GripewatchError):
    """A secret is not where the config says."""


class Secret(Strict):
    env: str | None = None
    file: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _is_a_reference(cls, value: Any) -> Any:
        if not isinstance(value, dict | Secret):
            raise ValueError("a secret is not written here; use {env: NAME} or {file: PATH}")
        return value

    @field_validator("env")
    @classmethod
    def _is_a_name(cls, env: str | None) -> str | None:
        if env and not env.isidentifier():
            raise ValueError("takes the name of an environment variable, not its value")
        return env

    @field_validator("file")
    @classmethod
    def _absolute(cls, file: str | None, info: ValidationInfo) -> str | None:
        return file and str(relative_to_file(file, info))

    @model_validator(mode="after")
    def _names_one_place(self) -> Self:
        if bool(self.env) == bool(self.file):
            raise ValueError("a secret is either {env: NAME} or {file: PATH}")
        return self

    def reveal(self) -> str:
        if self.env:
            place, value = f"the environment variable {self.env}", os.environ.get(self.env, "")
        else:
            place = f"the file {self.file}"
            try:
                value = Path(self.file or "").read_text(encoding="utf-8-sig")
            except (OSError, UnicodeError) as error:
                raise SecretError(f"cannot read {place}: {getattr(error, 'strerror', 'it is not text')}") from None
        if not value.strip():
            raise SecretError(f"{place} is empty or not set")
        return remember(value.strip())
