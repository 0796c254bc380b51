"""Who may come in. Only hashes of secrets are kept."""

from datetime import datetime
from enum import StrEnum

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from models.tables.base import Base, Id, Now


class Token(Base):
    __tablename__ = "tokens"

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    digest: Mapped[str] = mapped_column(unique=True)
    access: Mapped[str]  # a `models.access.Access`
    created_at: Mapped[Now]
    used_at: Mapped[datetime | None]  # to the minute


class SignInKind(StrEnum):
    BROWSER = "browser"
    LINK = "link"  # good for one visit, which signs a browser in


class SignIn(Base):
    __tablename__ = "sign_ins"

    digest: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    token_id: Mapped[int | None] = mapped_column(ForeignKey(Token.id, ondelete="CASCADE"))  # none for GRIPEWATCH_TOKEN
    expires_at: Mapped[datetime]
