"""One line of log for each request. The query is left out, as it may hold a search or a sign-in code."""

import logging
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gripewatch.web.site import route_path

log = logging.getLogger(__name__)

_ROUTINE = ("/healthz", "/readyz", "/metrics", "/static/")


class RequestLog:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.monotonic()

        async def send_and_log(message: Message) -> None:
            if message["type"] == "http.response.start":
                _log_request(scope, message["status"], started)
            await send(message)

        try:
            await self._app(scope, receive, send_and_log)
        except Exception:
            _log_request(scope, 500, started)  # it is answered further out
            raise


def _log_request(scope: Scope, status: int, started: float) -> None:
    path = route_path(scope)
    fields = {
        "method": scope["method"],
        "path": path[:200],
        "status": status,
        "milliseconds": round((time.monotonic() - started) * 1000),
        "client": scope["client"] and scope["client"][0],
        "token": scope.get("state", {}).get("token_name"),
    }
    is_routine = path.startswith(_ROUTINE) and status < 400
    log.log(logging.DEBUG if is_routine else logging.INFO, "request", extra={"fields": fields})
