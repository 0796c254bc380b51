"""Query parameters that several routes share."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from gripewatch.operations.searching import ReviewFilter
from gripewatch.operations.trends import LONGEST_PERIOD

DEFAULT_DAYS = 28
_CURSOR = "The `next_cursor` of the page before"

Cursor = Annotated[str | None, Query(description=_CURSOR)]
Limit = Annotated[int, Query(ge=1, le=200)]
Days = Annotated[int, Query(ge=1, le=LONGEST_PERIOD, description="Up to the day of the newest scored review")]


class ReviewSearch(ReviewFilter):
    limit: int = Field(25, ge=1, le=200)
    cursor: str | None = Field(None, description=_CURSOR)
