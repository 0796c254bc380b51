"""Signing in and out."""

from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from gripewatch.operations.sign_ins import sign_in, sign_out
from gripewatch.web.access.callers import cookie_of, holder_of, set_cookie, site_of

router = APIRouter()


@router.post("/sign-in")
def submit(request: Request, token: Annotated[str, Form()]) -> Response:
    site = site_of(request)
    if (caller := holder_of(site, token)) is None:
        raise HTTPException(401, "no such token")
    response = RedirectResponse(f"{site.prefix}/", 303)
    set_cookie(request, response, sign_in(site.token, caller.token_id))
    return response


@router.post("/sign-out")
def leave(request: Request) -> Response:
    site = site_of(request)
    sign_out(site.token, cookie_of(request) or "")
    response = RedirectResponse(f"{site.prefix}/sign-in", 303)
    set_cookie(request, response, "")
    return response
