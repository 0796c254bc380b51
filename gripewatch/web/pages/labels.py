"""The page on which a label set is edited."""

from fastapi import APIRouter, Request, Response

from gripewatch.operations.label_sets import labels_of
from gripewatch.web.rendering import render

router = APIRouter()


@router.get("/apps/{app}/labels")
def labels_page(request: Request, app: str) -> Response:
    return render(request, "labels.html", app_name=app, labels=labels_of(app))
