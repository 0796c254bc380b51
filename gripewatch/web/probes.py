"""What monitoring asks."""

from fastapi import APIRouter, HTTPException, Response
from prometheus_client import CONTENT_TYPE_LATEST

from gripewatch.operations.status import database_answers
from gripewatch.web.metrics import metrics_text

router = APIRouter(tags=["monitoring"])


@router.get("/healthz", openapi_extra={"security": []})
async def liveness() -> dict[str, str]:
    """Answers while the web server runs."""
    return {"status": "ok"}


@router.get("/readyz", openapi_extra={"security": []})
def readiness() -> dict[str, str]:
    """Answers 200 while this server can store reviews and show pages, which takes only the database."""
    if not database_answers():
        raise HTTPException(503, "the database is out of reach, or not migrated")
    return {"status": "ok"}


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics() -> Response:
    """For Prometheus."""
    return Response(metrics_text(), media_type=CONTENT_TYPE_LATEST)
