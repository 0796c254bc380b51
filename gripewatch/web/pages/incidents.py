"""One incident, and an app's list of them."""

from fastapi import APIRouter, Request, Response

from gripewatch.operations.incidents import incident_with_timeline, page_of_incidents
from gripewatch.operations.overview import app_overview
from gripewatch.operations.reviews import feature_names, search_reviews
from gripewatch.operations.searching import ReviewFilter
from gripewatch.web.rendering import render
from models.records import CATCH_ALLS

router = APIRouter()
_REVIEWS_SHOWN = 6
_INCIDENTS_SHOWN = 25


@router.get("/incidents/{incident_id}")
def incident_page(request: Request, incident_id: str) -> Response:
    incident = incident_with_timeline(incident_id)
    app, wanted = incident["app"], incident["review_filter"]
    features = feature_names(app)
    is_listed = wanted and wanted["feature"] in (*features, *CATCH_ALLS)  # else its feature has gone
    reviews = search_reviews(app, ReviewFilter(**wanted), _REVIEWS_SHOWN).reviews if is_listed else []
    return render(
        request,
        "incident.html",
        app_name=app,
        app=app_overview(app),
        incident=incident,
        reviews=reviews,
        features=features,
    )


@router.get("/apps/{app}/incidents")
def incidents_page(request: Request, app: str, cursor: str | None = None) -> Response:
    incidents, next_cursor = page_of_incidents(app, _INCIDENTS_SHOWN, cursor)
    return render(request, "incidents.html", app_name=app, incidents=incidents, next_cursor=next_cursor)
