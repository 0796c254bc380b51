"""The set-up page, and the backtest that it leads to."""

from fastapi import APIRouter, Request, Response

from gripewatch.operations.backtests import backtest_of
from gripewatch.operations.first_use.label_sets import kinds, starter_features
from gripewatch.operations.status import app_statuses
from gripewatch.web.limits import MAX_UPLOAD_BYTES
from gripewatch.web.rendering import render
from models.records import SourceName
from workers.alerting.notices import headline

router = APIRouter()

_INCIDENTS_SHOWN = 50
_UPLOADS = {"sources": list(SourceName), "max_bytes": MAX_UPLOAD_BYTES}


@router.get("/setup")
def setup_page(request: Request) -> Response:
    starters = {kind: [each.name for each in starter_features(kind)] for kind in kinds()}
    return render(request, "setup.html", apps=app_statuses(), starters=starters, uploads=_UPLOADS)


@router.get("/apps/{app}/backtest")
def backtest_page(request: Request, app: str) -> Response:
    backtest = backtest_of(app)
    (status,) = app_statuses(app)
    latest = backtest.result["incidents"][::-1][:_INCIDENTS_SHOWN] if backtest.result else []
    shown = {"app": status, "backtest": backtest, "incidents": latest, "headline": headline}
    return render(request, "backtest.html", app_name=app, uploads=_UPLOADS, **shown)
