"""Intake over HTTP."""

import json
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from starlette.concurrency import run_in_threadpool

from gripewatch.operations.importing import app_id_of, push_reviews
from gripewatch.web.errors import BadRecordsError, Fault
from models.errors import BadInputError, FieldError
from models.records import Review
from producers.intake import Tally
from producers.records import MAX_TEXT_LENGTH, review_from

MAX_RECORDS = 50_000

_OPTIONAL_TEXT = {"type": ["string", "null"]}
_RECORD = {
    "type": "object",
    "required": ["text", "created_at"],
    "properties": {
        "text": {"type": ["string", "null"], "maxLength": MAX_TEXT_LENGTH, "description": "Empty for stars alone"},
        "created_at": {"type": "string", "description": "ISO 8601 with an offset, or a date"},
        "updated_at": _OPTIONAL_TEXT | {"description": "Orders and dates edits"},
        "rating": {"type": ["integer", "null"], "minimum": 1, "maximum": 5},
        **dict.fromkeys(["id", "title", "version", "language", "country"], _OPTIONAL_TEXT),
    },
}
_BODY = {
    "required": True,
    "content": {"application/json": {"schema": {"type": "array", "maxItems": MAX_RECORDS, "items": _RECORD}}},
}

router = APIRouter()


@router.post("/apps/{app}/reviews", status_code=202, openapi_extra={"requestBody": _BODY})
async def post_reviews(app: str, request: Request) -> Tally:
    """Store reviews, all or none. 202 means that they are stored durably; sending them again is safe."""
    body = await request.body()
    return await run_in_threadpool(lambda: push_reviews(app_id_of(app), _reviews_in(body)))


def _reviews_in(body: bytes) -> list[Review]:
    try:
        records = json.loads(body, strict=False)
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"the body is not JSON: {error}") from None
    if not isinstance(records, list):
        raise BadInputError("the body must be a JSON array of review records")
    if len(records) > MAX_RECORDS:
        raise HTTPException(413, f"the body holds more than the limit of {MAX_RECORDS:,} records")
    reviews, faults = [], []
    for index, record in enumerate(records):
        try:
            reviews.append(_review(record))
        except FieldError as error:
            faults.append(Fault(index=index, field=error.field or None, message=error.cause))
    if faults:
        raise BadRecordsError(faults)
    return reviews


def _review(record: Any) -> Review:
    if not isinstance(record, dict):
        raise FieldError("", "must be a JSON object")
    review = review_from(record, timed=True)
    if review.zone_assumed and not review.date_only:
        raise FieldError("created_at", "has no offset; end it with Z for UTC, or one such as +02:00")
    return review
