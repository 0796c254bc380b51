"""Where people reach the pages and Flower. Each of the two records its own, so that any process can link to it."""

import os
import re
from enum import StrEnum
from urllib.parse import urlsplit

from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from models.errors import BadInputError
from models.schema import check_url
from models.tables.apps import Setting


class Address(StrEnum):
    """By the variable that sets it."""

    WEB = "GRIPEWATCH_URL"
    FLOWER = "GRIPEWATCH_FLOWER_URL"

    def public(self, port: int) -> str:
        """With no slash at its end."""
        url = os.environ.get(self, "").strip().rstrip("/") or f"http://127.0.0.1:{port}"
        try:
            parts = urlsplit(check_url(url))
        except ValueError as error:
            raise BadInputError(f"{self} {error}") from None
        if set(url) & set("@?#") or not re.fullmatch(r"(/[\w~-][\w.~-]*)*", parts.path, re.ASCII):
            raise BadInputError(f"{self} takes a host and a plain path, as in https://example.com/gripewatch")
        return f"{parts.scheme}://{parts.netloc}{parts.path}"

    def record(self, session: Session, url: str) -> None:
        new = insert(Setting).values(name=self, value={"url": url})
        session.execute(new.on_conflict_do_update(index_elements=[Setting.name], set_={"value": new.excluded.value}))

    def recorded(self, session: Session) -> str | None:
        """None until that role has run."""
        setting = session.get(Setting, self)
        return setting.value["url"] if setting else None
