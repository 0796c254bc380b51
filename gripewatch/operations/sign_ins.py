"""Signed-in browsers, and the one-time links that sign one in."""

import hmac
from datetime import timedelta
from urllib.parse import urlencode

from sqlalchemy import delete, func, select

from gripewatch.operations.tokens import MAIN_TOKEN, digest_of, new_secret
from models.access import Access
from models.addresses import Address
from models.database import transaction
from models.errors import GripewatchError
from models.tables.access import SignIn, SignInKind, Token

BROWSER_LIFE = timedelta(days=30)
LINK_LIFE = timedelta(minutes=15)


def sign_in(main_token: str, token_id: int | None) -> str:
    """The browser's cookie."""
    cookie = new_secret()
    _store(_keyed_digest(main_token, cookie), SignInKind.BROWSER, token_id, BROWSER_LIFE)
    return cookie


def browser_access(main_token: str, cookie: str) -> tuple[Access, str] | None:
    """With the name of the token that it signed in with."""
    token = select(Token.access, Token.name).select_from(SignIn).outerjoin(Token)
    current = token.where(SignIn.digest == _keyed_digest(main_token, cookie), SignIn.expires_at > func.now())
    with transaction() as session:
        found = session.execute(current).first()
    return None if found is None else (Access(found.access or Access.FULL), found.name or MAIN_TOKEN)


def sign_out(main_token: str, cookie: str) -> None:
    with transaction() as session:
        session.execute(delete(SignIn).filter_by(digest=_keyed_digest(main_token, cookie)))


def one_time_link(path: str = "/") -> str:
    """A link that signs a browser in with full access, and leads to the path."""
    with transaction() as session:
        public_url = Address.WEB.recorded(session)
    if public_url is None:
        raise GripewatchError("the web server has not run yet; start it with `gripewatch up` or `gripewatch run web`")
    code = new_secret()
    _store(digest_of(code), SignInKind.LINK, None, LINK_LIFE)
    return f"{public_url}/sign-in?{urlencode({'next': path, 'code': code}, safe='/')}"


def use_link(code: str) -> bool:
    unused = delete(SignIn).filter_by(digest=digest_of(code), kind=SignInKind.LINK)
    with transaction() as session:
        return bool(session.scalar(unused.where(SignIn.expires_at > func.now()).returning(SignIn.digest)))


def _store(digest: str, kind: SignInKind, token_id: int | None, life: timedelta) -> None:
    with transaction() as session:
        session.execute(delete(SignIn).where(SignIn.expires_at < func.now()))
        session.add(SignIn(digest=digest, kind=kind, token_id=token_id, expires_at=func.now() + life))


def _keyed_digest(main_token: str, cookie: str) -> str:
    """Keyed, so that a new GRIPEWATCH_TOKEN signs every browser out."""
    return hmac.new(main_token.encode(), cookie.encode(errors="replace"), "sha256").hexdigest()
