"""Who is calling: a bearer token, or a signed-in browser."""

import hmac
from dataclasses import dataclass

from fastapi import HTTPException, Request, Response

from gripewatch.operations.sign_ins import BROWSER_LIFE, browser_access
from gripewatch.operations.tokens import MAIN_TOKEN, digest_of, named_token
from gripewatch.web.site import Site
from models.access import Access


@dataclass(frozen=True)
class Caller:
    access: Access
    token_name: str
    token_id: int | None = None
    csrf: str = ""  # only a browser has one


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


def caller_of(request: Request) -> Caller | None:
    site = site_of(request)
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        # Headers arrive decoded as Latin-1, which gives their bytes back unchanged.
        return _bearer(request, token.encode("latin-1").decode(errors="replace"))
    if (cookie := cookie_of(request)) and (found := browser_access(site.token, cookie)):
        return Caller(*found, csrf=digest_of(f"csrf {cookie}"))
    return None


def holder_of(site: Site, token: str) -> Caller | None:
    if hmac.compare_digest(digest_of(token.strip()), digest_of(site.token)):
        return Caller(Access.FULL, MAIN_TOKEN)
    named = named_token(token.strip())
    return Caller(Access(named.access), named.name, named.id) if named else None


def cookie_of(request: Request) -> str | None:
    return request.cookies.get(_cookie_name(site_of(request)))


def set_cookie(request: Request, response: Response, cookie: str) -> None:
    """An empty one deletes it."""
    site = site_of(request)
    response.set_cookie(
        _cookie_name(site),
        cookie,
        max_age=int(BROWSER_LIFE.total_seconds()) if cookie else 0,
        path=site.prefix or "/",
        secure=request.url.scheme == "https" or (site.public_url or "").startswith("https:"),
        httponly=True,
        samesite="lax",  # strict would sign out whoever follows a notice's link
    )


async def check_csrf(request: Request) -> None:
    if request.method in ("GET", "HEAD") or not request.state.csrf:
        return
    given = request.headers.get("X-CSRF-Token") or (await request.form()).get("csrf")
    if not isinstance(given, str) or not hmac.compare_digest(digest_of(given), digest_of(request.state.csrf)):
        raise HTTPException(403, "the CSRF token is missing or out of date; reload the page, and try again")


def _bearer(request: Request, token: str) -> Caller | None:
    """Only GRIPEWATCH_TOKEN can be weak enough to guess, so a guesser never locks a named token out."""
    caller, attempts = holder_of(site_of(request), token), request.app.state.bearer_attempts
    if caller is None or caller.token_id is None:
        attempts.check(request)
    if caller is None:
        attempts.fail(request, digest_of(token))  # a client that keeps sending one stale token is not guessing
    return caller


def _cookie_name(site: Site) -> str:
    """Browsers share cookies between ports, and a demo may run beside the real thing."""
    return f"gripewatch_{digest_of(site.public_url or '')[:8]}"
