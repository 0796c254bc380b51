"""Where the server stands, and the headers that every answer carries."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
SECURITY_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}


@dataclass(frozen=True)
class Site:
    token: str  # GRIPEWATCH_TOKEN
    public_url: str | None = None

    @property
    def prefix(self) -> str:
        return urlsplit(self.public_url or "").path


def route_path(scope: Scope) -> str:
    """The path without its prefix."""
    path: str = scope["path"]
    return path.removeprefix(scope["root_path"])


class SiteMiddleware:
    """Serves under the prefix, whether or not the proxy strips it."""

    def __init__(self, app: ASGIApp, site: Site) -> None:
        self._app, self._prefix = app, site.prefix

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        scope["root_path"] = self._prefix
        if scope["path"] == self._prefix:
            scope["path"] += "/"
        elif not scope["path"].startswith(f"{self._prefix}/"):
            scope["path"] = self._prefix + scope["path"]

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(SECURITY_HEADERS)
                headers.setdefault("Cache-Control", "private, no-cache" if "ETag" in headers else "no-store")
            await send(message)

        await self._app(scope, receive, send_with_headers)
