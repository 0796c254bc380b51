"""Searching reviews, and reading one whole."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from gripewatch.operations.reviews import feature_names, one_review, search_reviews
from gripewatch.operations.searching import ReviewFilter, moment_in
from gripewatch.web.parameters import ReviewSearch
from gripewatch.web.rendering import render
from models.records import SourceName

router = APIRouter()
_DATE_LENGTH = len("2026-01-31")


@router.get("/apps/{app}/reviews")
def reviews_page(request: Request, app: str, search: Annotated[ReviewSearch, Query()]) -> Response:
    return render(
        request,
        "reviews.html",
        app_name=app,
        found=search_reviews(app, search, search.limit, search.cursor),
        search=search,
        filters=search.model_dump(mode="json", include=set(ReviewFilter.model_fields), exclude_defaults=True),
        times={name: _time_field(getattr(search, name)) for name in ("since", "until")},
        features=feature_names(app),
        sources=list(SourceName),
    )


@router.get("/apps/{app}/reviews/{review_id}")
def review_page(request: Request, app: str, review_id: int) -> Response:
    return render(request, "review.html", app_name=app, review=one_review(app, review_id), features=feature_names(app))


def _time_field(given: str | None) -> tuple[str, str]:
    """An input's type and value."""
    if given and len(given) > _DATE_LENGTH:
        return "datetime-local", moment_in(given).replace(tzinfo=None).isoformat(timespec="seconds")
    return "date", moment_in(given).date().isoformat() if given else ""
