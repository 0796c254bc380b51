"""What monitoring asks."""

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST

from gripewatch.web.metrics import metrics_text

router = APIRouter(tags=["monitoring"])


@router.get("/healthz", openapi_extra={"security": []})
async def liveness() -> dict[str, str]:
    """Answers while the web server runs."""
    return {"status": "ok"}


@router.get("/metrics", response_class=Response)
def metrics() -> Response:
    """For Prometheus."""
    return Response(metrics_text(), media_type=CONTENT_TYPE_LATEST)
