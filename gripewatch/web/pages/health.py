"""The health page."""

from fastapi import APIRouter, Request, Response

from gripewatch.operations.health import failed_reviews, health
from gripewatch.stack.roles import Role
from gripewatch.web.rendering import render

router = APIRouter()

_FAILURES_SHOWN = 5


@router.get("/health")
def health_page(request: Request) -> Response:
    current = health()
    failures = {
        app["name"]: failed_reviews(app["name"], _FAILURES_SHOWN).reviews for app in current.apps if app["failed"]
    }
    return render(request, "health.html", health=current, failures=failures, roles=list(Role))
