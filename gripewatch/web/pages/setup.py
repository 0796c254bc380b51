"""The set-up page, and the backtest that it leads to."""

from heapq import nlargest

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
_INCIDENTS_MARKED = 5
_UPLOADS = {"sources": list(SourceName), "max_bytes": MAX_UPLOAD_BYTES}


@router.get("/setup")
def setup_page(request: Request) -> Response:
    starters = {kind: [each.name for each in starter_features(kind)] for kind in kinds()}
    return render(request, "setup.html", apps=app_statuses(), starters=starters, uploads=_UPLOADS)


@router.get("/apps/{app}/backtest")
def backtest_page(request: Request, app: str) -> Response:
    backtest = backtest_of(app)
    (status,) = app_statuses(app)
    incidents = backtest.result["incidents"] if backtest.result else []
    largest = nlargest(_INCIDENTS_MARKED, incidents, key=lambda each: each["complaints_in_all"])
    return render(
        request,
        "backtest.html",
        app_name=app,
        app=status,
        backtest=backtest,
        incidents=incidents[::-1][:_INCIDENTS_SHOWN],
        marks=[{"at": each["paged_at"], "version": each["lead"]} for each in largest],
        headline=headline,
        uploads=_UPLOADS,
    )
