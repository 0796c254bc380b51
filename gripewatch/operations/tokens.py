"""Named tokens."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import delete, func, select
from sqlalchemy.dialects.postgresql import insert

from models.access import Access
from models.database import transaction
from models.errors import BadInputError, NotFoundError
from models.schema import Name
from models.tables.access import Token

MAIN_TOKEN = "(main)"  # what logs call GRIPEWATCH_TOKEN; no named token can start so


@dataclass(frozen=True)
class TokenSummary:
    name: str
    access: Access
    created_at: datetime
    used_at: datetime | None


def new_secret() -> str:
    return secrets.token_urlsafe(32)


def digest_of(secret: str) -> str:
    """A secret of 256 random bits needs no slow hash."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def create_token(name: str, access: Access) -> str:
    """The token itself, which cannot be shown again."""
    try:
        TypeAdapter(Name).validate_python(name)
    except ValidationError as error:
        raise BadInputError(f"a token's name {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None
    secret = f"gw_{new_secret()}"
    new = insert(Token).values(name=name, digest=digest_of(secret), access=access).on_conflict_do_nothing()
    with transaction() as session:
        if session.scalar(new.returning(Token.id)) is None:
            raise BadInputError(f"there is already a token named {name!r}; revoke it first")
    return secret


def list_tokens() -> list[TokenSummary]:
    with transaction() as session:
        tokens = session.scalars(select(Token).order_by(Token.name))
        return [TokenSummary(each.name, Access(each.access), each.created_at, each.used_at) for each in tokens]


def revoke_token(name: str) -> None:
    """The browsers that signed in with it are signed out."""
    with transaction() as session:
        if not name.isprintable() or not session.scalar(delete(Token).filter_by(name=name).returning(Token.id)):
            raise NotFoundError(f"there is no token named {name!a}")


def named_token(secret: str) -> Token | None:
    """Notes that it was used."""
    with transaction() as session:
        found = session.execute(select(Token, func.now()).where(Token.digest == digest_of(secret))).first()
        if found is None:
            return None
        token, now = found
        if token.used_at is None or now - token.used_at > timedelta(minutes=1):
            token.used_at = now
        return token
