"""The web server. Each module in `api` and `pages` adds its `router`, and the guard closes all of them."""

import importlib
import pkgutil
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from types import ModuleType
from typing import Any

from fastapi import APIRouter, Depends, FastAPI
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from gripewatch.attempts import SIGN_IN_ATTEMPTS
from gripewatch.web import api, pages, probes
from gripewatch.web.access.attempts import RequestAttempts
from gripewatch.web.access.callers import check_csrf
from gripewatch.web.access.guard import Guard
from gripewatch.web.errors import ErrorBody, handle_errors
from gripewatch.web.limits import check_text
from gripewatch.web.request_log import RequestLog
from gripewatch.web.site import Site, SiteMiddleware

STATIC = Path(__file__).with_name("static")
_ERRORS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": ErrorBody, "description": "The request is refused"},
    "503": {"model": ErrorBody, "description": "A server is out of reach"},
}


def create_app(token: str, public_url: str | None = None) -> FastAPI:
    app = FastAPI(
        title="gripewatch",
        version=version("gripewatch"),
        docs=None,  # its pages load scripts from other hosts
        redirect_slashes=False,  # behind a proxy, the redirect would name the inner host
        dependencies=[Depends(check_csrf), Depends(check_text)],
    )
    app.state.site = site = Site(token, public_url)
    app.state.sign_in_attempts, app.state.bearer_attempts = RequestAttempts(SIGN_IN_ATTEMPTS), RequestAttempts(100)
    handle_errors(app)
    app.add_middleware(Guard)
    app.add_middleware(RequestLog)
    app.add_middleware(SiteMiddleware, site=site)

    bearer = [Depends(HTTPBearer(auto_error=False))]  # only describes what the guard enforces
    app.include_router(probes.router, dependencies=bearer, responses=_ERRORS)
    for router in _routers(api):
        app.include_router(router, prefix="/api/v1", dependencies=bearer, responses=_ERRORS)
    for router in _routers(pages):
        app.include_router(router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC), name="static")
    return app


def _routers(package: ModuleType) -> Iterator[APIRouter]:
    for found in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        if router := getattr(importlib.import_module(found.name), "router", None):
            yield router
