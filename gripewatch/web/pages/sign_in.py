"""Signing in and out."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Query, Request, Response
from fastapi.responses import RedirectResponse

from gripewatch.operations.sign_ins import sign_in, sign_out, use_link
from gripewatch.web.access.callers import caller_of, cookie_of, holder_of, set_cookie, site_of
from gripewatch.web.rendering import render
from models.access import Access

router = APIRouter()

# Browsers read `//host` and `/\host` as another site, and drop tabs and line breaks before they do.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


@router.get("/sign-in")
def sign_in_page(request: Request, back: Annotated[str, Query(alias="next")] = "/", code: str = "") -> Response:
    if code and request.method == "GET" and use_link(code):
        return _signed_in(request, None, back)
    if (caller := caller_of(request)) and caller.csrf:
        return _redirect(request, back)
    return _form(request, back, "That link has been used, or has run out." if code else "")


@router.post("/sign-in")
def submit(
    request: Request, token: Annotated[str, Form()] = "", back: Annotated[str, Form(alias="next")] = "/"
) -> Response:
    if request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site"):
        raise HTTPException(403, "another site cannot sign you in")
    attempts = request.app.state.sign_in_attempts
    attempts.check(request)
    if (caller := holder_of(site_of(request), token)) is None:
        attempts.fail(request, object())
        return _form(request, back, "That token is wrong, or has been revoked.", 401)
    if not caller.access.allows(Access.READ):
        return _form(request, back, "That token can only send reviews. Use one that can read.", 403)
    return _signed_in(request, caller.token_id, back)


@router.post("/sign-out")
def leave(request: Request) -> Response:
    sign_out(site_of(request).token, cookie_of(request) or "")
    response = _redirect(request, "/sign-in")
    set_cookie(request, response, "")
    return response


def _form(request: Request, back: str, failure: str, status: int = 200) -> Response:
    return render(request, "sign_in.html", status, back=back, failure=failure)


def _signed_in(request: Request, token_id: int | None, back: str) -> Response:
    response = _redirect(request, back)
    set_cookie(request, response, sign_in(site_of(request).token, token_id))
    return response


def _redirect(request: Request, path: str) -> Response:
    return RedirectResponse(site_of(request).prefix + (path if _OWN_PATH.fullmatch(path) else "/"), 303)
