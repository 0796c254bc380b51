"""Incidents and silences."""

from datetime import timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from gripewatch.operations import incidents
from gripewatch.web.parameters import Cursor, Limit
from models.schema import Strict

router = APIRouter(tags=["incidents"])
_MOST_MINUTES = incidents.LONGEST_QUIET // timedelta(minutes=1)


class IncidentPage(BaseModel):
    incidents: list[dict[str, Any]]
    next_cursor: str | None


class Acknowledgement(Strict):
    minutes: Annotated[int, Field(ge=1, le=_MOST_MINUTES)] = 240


class NewSilence(Strict):
    feature: Annotated[str | None, Field(description="None for the whole app")] = None
    minutes: Annotated[int, Field(ge=0, le=_MOST_MINUTES, description="0 lifts the silence")] = 240


class Until(BaseModel):
    until: str


@router.get("/incidents")
def get_incidents(
    app: str | None = None, only_open: bool = False, limit: Limit = 25, cursor: Cursor = None
) -> IncidentPage:
    """The open ones first, then the newest."""
    found, next_cursor = incidents.page_of_incidents(app, limit, cursor, only_open)
    return IncidentPage(incidents=found, next_cursor=next_cursor)


@router.get("/incidents/{incident_id}")
def get_incident(incident_id: str) -> dict[str, Any]:
    """Its facts, chart, splits, insight and timeline. `review_filter` holds the query that lists its reviews."""
    return incidents.incident_with_timeline(incident_id)


@router.post("/incidents/{incident_id}/acknowledge")
def acknowledge(request: Request, incident_id: str, given: Acknowledgement | None = None) -> Until:
    """Say that someone is on it. If it is still open when that runs out, it pages again."""
    duration = timedelta(minutes=(given or Acknowledgement()).minutes)
    return Until(until=incidents.acknowledge(incident_id, duration, request.state.token_name))


@router.post("/incidents/{incident_id}/resolve", status_code=204)
def resolve(request: Request, incident_id: str) -> None:
    """Close it. Only a further rise, or a later outage, pages again."""
    incidents.close(incident_id, as_false=False, by=request.state.token_name)


@router.post("/incidents/{incident_id}/mark-false", status_code=204)
def mark_false(request: Request, incident_id: str) -> None:
    """Record that it was a false page, and close it if it is open."""
    incidents.close(incident_id, as_false=True, by=request.state.token_name)


@router.put("/apps/{app}/silence")
def put_silence(request: Request, app: str, given: NewSilence) -> Until:
    """Hold back pages for a while. It replaces an earlier silence of the same scope."""
    duration = timedelta(minutes=given.minutes)
    return Until(until=incidents.silence(app, given.feature, duration, request.state.token_name))
