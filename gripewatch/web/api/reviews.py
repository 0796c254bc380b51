"""Reading reviews."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from gripewatch.operations.reviews import FoundReview, ReviewPage, one_review, reviews_as_csv, search_reviews
from gripewatch.operations.searching import ReviewFilter
from gripewatch.web.parameters import ReviewSearch

router = APIRouter(tags=["reviews"])


@router.get("/apps/{app}/reviews")
def get_reviews(app: str, search: Annotated[ReviewSearch, Query()]) -> ReviewPage:
    """The scored reviews that pass every filter, newest first."""
    return search_reviews(app, search, search.limit, search.cursor)


@router.get("/apps/{app}/reviews.csv", response_class=StreamingResponse, responses={200: {"content": {"text/csv": {}}}})
def get_reviews_csv(app: str, wanted: Annotated[ReviewFilter, Query()]) -> StreamingResponse:
    """Every match, in a file that a spreadsheet opens as text."""
    attachment = {"Content-Disposition": 'attachment; filename="reviews.csv"'}
    return StreamingResponse(reviews_as_csv(app, wanted), headers=attachment, media_type="text/csv")


@router.get("/apps/{app}/reviews/{review_id}")
def get_review(app: str, review_id: int) -> FoundReview:
    """One review, with its complaints and corrections."""
    return one_review(app, review_id)
