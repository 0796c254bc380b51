"""Corrections."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import StrictBool

from gripewatch.operations.corrections import Accuracy, Suggestion, correct, measured_accuracy, worth_correcting
from models.schema import Strict

router = APIRouter(tags=["corrections"])
_CORRECTION = "/apps/{app}/reviews/{review_id}/corrections/{feature:path}"


class Verdict(Strict):
    complains: StrictBool


@router.put(_CORRECTION)
def put_correction(app: str, review_id: int, feature: str, verdict: Verdict) -> dict[str, list[str]]:
    """Say whether a review complains about a feature. Gives the features that it now complains about."""
    return {"complaints": correct(app, review_id, feature, verdict.complains)}


@router.delete(_CORRECTION, status_code=204)
def delete_correction(app: str, review_id: int, feature: str) -> None:
    """Withdraw a correction. The review is scored again."""
    correct(app, review_id, feature, None)


@router.get("/apps/{app}/suggestions")
def get_suggestions(app: str, limit: Annotated[int, Query(ge=1, le=200)] = 20) -> dict[str, list[Suggestion]]:
    """The reviews that are most worth correcting."""
    return {"suggestions": worth_correcting(app, limit)}


@router.get("/apps/{app}/accuracy")
def get_accuracy(app: str) -> dict[str, list[Accuracy]]:
    """Each feature's precision and recall, as far as corrections show them."""
    return {"features": measured_accuracy(app)}
