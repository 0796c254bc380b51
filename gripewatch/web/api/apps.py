"""Apps, their features and their versions."""

from typing import Annotated

from fastapi import APIRouter, Query

from gripewatch.operations.overview import APPS_AT_ONCE, AppOverview, Overview, app_overview, overview
from gripewatch.operations.trends import Trends, app_trends
from gripewatch.operations.versions import Comparison, VersionPage, compare_versions, list_versions
from gripewatch.web.parameters import DEFAULT_DAYS, Cursor, Days, Limit
from models.records import ALL_COMPLAINTS

router = APIRouter(tags=["apps"])


@router.get("/apps")
def get_apps(limit: Annotated[int, Query(ge=1, le=50)] = APPS_AT_ONCE, cursor: Cursor = None) -> Overview:
    """Each app's open incidents, worst-moving features and sources. Those that need attention come first."""
    return overview(limit, cursor)


@router.get("/apps/{app}")
def get_app(app: str) -> AppOverview:
    """One app's open incidents, worst-moving features and sources."""
    return app_overview(app)


@router.get("/apps/{app}/features")
def get_features(app: str, days: Days = DEFAULT_DAYS, feature: str | None = None) -> Trends:
    """Each feature's complaints, trend and detectability, or one feature's."""
    return app_trends(app, days, feature)


@router.get("/apps/{app}/versions")
def get_versions(
    app: str, days: Days = DEFAULT_DAYS, feature: str = ALL_COMPLAINTS, limit: Limit = 25, cursor: Cursor = None
) -> VersionPage:
    """The versions reviewed in the period, newest first, with their complaints about one feature or of any kind."""
    return list_versions(app, days, feature, limit, cursor)


@router.get("/apps/{app}/comparison")
def get_comparison(app: str, version: str, against: str) -> Comparison:
    """One version against another, feature by feature."""
    return compare_versions(app, version, against)
