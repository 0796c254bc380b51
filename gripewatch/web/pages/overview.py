"""The first page."""

from fastapi import APIRouter, Request, Response

from gripewatch.operations.overview import APPS_AT_ONCE, overview
from gripewatch.operations.status import missing_parts
from gripewatch.web.rendering import render

router = APIRouter()


@router.get("/")
def overview_page(request: Request, cursor: str | None = None) -> Response:
    return render(request, "overview.html", overview=overview(APPS_AT_ONCE, cursor), missing=missing_parts())
