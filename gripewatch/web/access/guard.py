"""Stands before every route, so that a new one is closed, and no stranger's body is read."""

import re
from urllib.parse import quote, urlencode

from fastapi import HTTPException, Request, Response
from fastapi.responses import RedirectResponse
from starlette.concurrency import run_in_threadpool
from starlette.types import ASGIApp, Receive, Scope, Send

from gripewatch.web.access.callers import caller_of
from gripewatch.web.errors import FORESEEN, error_response, wants_page
from gripewatch.web.limits import INTAKE, STRANGERS, bounded, limit_for
from gripewatch.web.site import route_path
from models.access import Access

OPEN_PATHS = ("/healthz", "/readyz", "/sign-in", "/static/base.css")
_INTAKE = re.compile("/api/v1/apps/[^/]+/reviews")


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)
        request.state.csrf, request.state.can_write = "", False
        if route_path(scope) in OPEN_PATHS:
            return await self._app(scope, bounded(request, receive, STRANGERS), send)
        try:
            refusal = await run_in_threadpool(_admit, request)
        except FORESEEN as error:  # the routes' own handlers lie further in
            refusal = error_response(request, error)
        if refusal:
            return await refusal(scope, receive, send)
        path = route_path(scope)
        limit = INTAKE if _INTAKE.fullmatch(path) else limit_for(request, path)
        return await self._app(scope, bounded(request, receive, limit), send)


def _admit(request: Request) -> Response | None:
    path = route_path(request.scope)
    caller = caller_of(request)
    if caller is None:
        if wants_page(request):
            return _to_sign_in(request, path)
        raise HTTPException(401, "send a token as `Authorization: Bearer TOKEN`", {"WWW-Authenticate": "Bearer"})
    request.state.csrf, request.state.can_write = caller.csrf, caller.access is Access.FULL
    request.state.token_name = caller.token_name
    needed = access_needed(request.method, path)
    if not caller.access.allows(needed):
        raise HTTPException(403, f"this needs a token with {needed} access, and yours has {caller.access} access")
    return None


def access_needed(method: str, path: str) -> Access:
    if method in ("GET", "HEAD") or path == "/sign-out":
        return Access.READ
    return Access.INGEST if method == "POST" and _INTAKE.fullmatch(path) else Access.FULL


def _to_sign_in(request: Request, path: str) -> Response:
    query = request.scope["query_string"].decode("latin-1")
    back = quote(path) + f"?{query}" * bool(query) if request.method == "GET" else "/"
    return RedirectResponse(f"{request.scope['root_path']}/sign-in?{urlencode({'next': back}, safe='/')}", 303)
