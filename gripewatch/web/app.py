"""The web server: everything but the health check needs the token."""

import hmac
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST

from gripewatch.web import reviews
from gripewatch.web.errors import handle_errors
from gripewatch.web.metrics import metrics_text


def create_app(token: str) -> FastAPI:
    app = FastAPI(title="gripewatch", version=version("gripewatch"), openapi_url=None)
    handle_errors(app)

    async def require_token(
        given: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
    ) -> None:
        # Headers arrive decoded as Latin-1, which gives their bytes back unchanged.
        if given is None or not hmac.compare_digest(given.credentials.encode("latin-1"), token.encode()):
            raise HTTPException(401, "send the token as `Authorization: Bearer TOKEN`", {"WWW-Authenticate": "Bearer"})

    private = APIRouter(dependencies=[Depends(require_token)])
    private.include_router(reviews.router, prefix="/api/v1")

    @private.get("/openapi.json", include_in_schema=False)
    def openapi() -> dict[str, Any]:
        return app.openapi()

    @private.get("/metrics", response_class=Response)
    def metrics() -> Response:
        """For Prometheus."""
        return Response(metrics_text(), media_type=CONTENT_TYPE_LATEST)

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        """Answers while the web server runs."""
        return {"status": "ok"}

    app.include_router(private)
    return app
