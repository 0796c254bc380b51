"""Flower, read-only, with a limit on guessing its password and no secret on its pages."""

import hmac
import os
from base64 import b64decode
from collections.abc import Callable
from hashlib import sha256
from typing import Any
from urllib.parse import urlsplit

from flower.api import BaseApiHandler
from flower.app import Flower
from flower.inspector import Inspector
from flower.options import options
from flower.urls import settings as flower_settings
from flower.views import BaseHandler
from flower.views.monitor import Metrics
from tornado.ioloop import PeriodicCallback
from tornado.web import Finish, RequestHandler, authenticated
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from gripewatch.attempts import SIGN_IN_ATTEMPTS, Attempts, too_many
from gripewatch.stack.liveness import SIGN_EVERY_SECONDS
from models.redaction import MASK, redacted
from models.settings import settings
from producers.celery_app import celery_app

_TASKS_KEPT = 5000


def run_flower(host: str, port: int, url: str, sign: Callable[[], None]) -> None:
    credentials = f"gripewatch:{settings().token()}"
    BaseHandler.get_current_user = _password_check(credentials)
    BaseHandler.write_error = BaseApiHandler.write_error  # the pages' own shows a traceback
    Metrics.get = authenticated(Metrics.get)  # Flower leaves this one page open
    options.address, options.port, options.basic_auth = host, port, [credentials]
    options.read_only, options.enable_events = True, False
    options.max_tasks, options.purge_offline_workers = _TASKS_KEPT, 300
    options.url_prefix = prefix = urlsplit(url).path
    prefixed = {name: prefix + flower_settings[name] for name in ("login_url", "static_url_prefix")}
    flower = Flower(capp=celery_app(), options=options, **flower_settings | prefixed)
    flower.inspector = _DiscreetInspector(flower.io_loop, flower.capp, flower.inspector.timeout)
    flower.start_http_server()
    flower.io_loop.add_callback(sign)
    PeriodicCallback(sign, SIGN_EVERY_SECONDS * 1000).start()
    flower.start()


class _DiscreetInspector(Inspector):  # type: ignore[misc]
    """A worker's account of its broker holds a Unix socket's password, and that of a TLS key."""

    def _on_update(self, worker: str, method: str, answer: Any) -> None:
        super()._on_update(worker, method, _without_secrets(answer))


def _without_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: MASK if "password" in key else _without_secrets(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_without_secrets(each) for each in value]
    return redacted(value) if isinstance(value, str) else value


def _password_check(credentials: str) -> Callable[[RequestHandler], bool]:
    right, attempts = sha256(os.fsencode(credentials)).digest(), Attempts(SIGN_IN_ATTEMPTS)
    allowed = os.environ.get("FORWARDED_ALLOW_IPS", "127.0.0.1,::1")
    proxies = ProxyHeadersMiddleware(None, allowed).trusted_hosts  # type: ignore[arg-type]  # as the pages trust them

    def check(handler: RequestHandler) -> bool:
        address, headers = handler.request.remote_ip or "", handler.request.headers
        if address in proxies:
            address = proxies.get_trusted_client_address(headers.get("X-Forwarded-For", ""))[0] or address
        if seconds := attempts.seconds_to_wait(address):
            raise _refusal(handler, 429, "Retry-After", str(seconds), too_many(seconds))
        if given := _basic_credentials(headers.get("Authorization", "")):
            guess = sha256(given).digest()
            if hmac.compare_digest(guess, right):
                return True
            attempts.fail(address, guess)  # a tab that keeps sending one stale password is not guessing
        raise _refusal(handler, 401, "WWW-Authenticate", 'Basic realm="flower", charset="UTF-8"', "Access denied")

    return check


def _basic_credentials(header: str) -> bytes:
    scheme, _, encoded = header.partition(" ")
    try:
        return b64decode(encoded) if scheme.lower() == "basic" else b""
    except ValueError:
        return b""


def _refusal(handler: RequestHandler, status: int, header: str, value: str, message: str) -> Finish:
    handler.set_status(status)
    handler.set_header(header, value)
    return Finish(message)
