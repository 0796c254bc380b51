"""An app's features and versions, and one feature."""

from fastapi import APIRouter, Request, Response

from gripewatch.operations.corrections import measured_accuracy
from gripewatch.operations.overview import app_overview
from gripewatch.operations.reviews import feature_names, search_reviews
from gripewatch.operations.searching import ReviewFilter
from gripewatch.operations.trends import app_trends
from gripewatch.operations.versions import Version, compare_versions, list_versions
from gripewatch.web.parameters import DEFAULT_DAYS, Days
from gripewatch.web.rendering import render
from models.records import ALL_COMPLAINTS

router = APIRouter()
_VERSIONS_OFFERED = 200
_VERSIONS_SHOWN = 10
_REVIEWS_SHOWN = 6
_FEWEST_COMPARED = 10


@router.get("/apps/{app}")
def app_page(request: Request, app: str, days: Days = DEFAULT_DAYS, version: str = "", against: str = "") -> Response:
    versions = list_versions(app, days, ALL_COMPLAINTS, _VERSIONS_OFFERED).versions
    pair = (version, against) if version and against else _usual_pair(versions)
    return render(
        request,
        "app.html",
        app_name=app,
        app=app_overview(app),
        days=days,
        trends=app_trends(app, days),
        accuracy={each.feature: each for each in measured_accuracy(app)},
        versions=[each.version for each in versions],
        comparison=compare_versions(app, *pair) if pair else None,
    )


@router.get("/apps/{app}/feature")
def feature_page(request: Request, app: str, name: str, days: Days = DEFAULT_DAYS) -> Response:
    """The name is not in the path, where a browser would resolve one such as `..`."""
    return render(
        request,
        "feature.html",
        app_name=app,
        app=app_overview(app),
        days=days,
        trends=app_trends(app, days, name),
        accuracy=next((each for each in measured_accuracy(app) if each.feature == name), None),
        versions=list_versions(app, days, name, _VERSIONS_SHOWN).versions,
        reviews=search_reviews(app, ReviewFilter(feature=name), _REVIEWS_SHOWN).reviews,
        features=feature_names(app),
    )


def _usual_pair(versions: list[Version]) -> tuple[str, str] | None:
    """The newest with more than a few reviews, against the most reviewed of the older ones."""
    known = [each for each in versions if each.reviews >= _FEWEST_COMPARED]
    return (known[0].version, max(known[1:], key=lambda each: each.reviews).version) if known[1:] else None
