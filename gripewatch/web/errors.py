"""One shape for every error: {"error": {"message", "faults": [{"index", "field", "message"}]}}. Browsers get a page."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from redis import RedisError
from sqlalchemy.exc import DataError, OperationalError, TimeoutError
from starlette.exceptions import HTTPException

from gripewatch.web.rendering import render
from gripewatch.web.site import SECURITY_HEADERS, route_path
from models.errors import BadInputError, FieldError, GripewatchError, NotFoundError
from models.redaction import redacted

_OUT_OF_RANGE = (DataError, OverflowError)
_OUT_OF_REACH = (OperationalError, TimeoutError, RedisError)
FORESEEN = (HTTPException, RequestValidationError, GripewatchError, *_OUT_OF_RANGE, *_OUT_OF_REACH)
MAX_FAULTS = 20
_LONGEST_MESSAGE = 1000


class Fault(BaseModel):
    index: int | None = None
    field: str | None = None
    message: str


class Problem(BaseModel):
    message: str
    faults: list[Fault]


class ErrorBody(BaseModel):
    error: Problem


class BadRecordsError(BadInputError):
    def __init__(self, faults: Sequence[Fault]) -> None:
        first = faults[0]
        place = f", field {first.field}" if first.field else ""
        super().__init__(f"record at index {first.index}{place}: {first.message}. Nothing was stored.")
        self.faults = faults


@dataclass(frozen=True)
class _Refusal:
    status: int
    message: str
    faults: Sequence[Fault] = ()
    headers: Mapping[str, str] = field(default_factory=dict)


def handle_errors(app: FastAPI) -> None:
    for kind in *FORESEEN, Exception:  # the server logs any other, once it is answered
        app.add_exception_handler(kind, error_response)


def wants_page(request: Request) -> bool:
    return "text/html" in request.headers.get("Accept", "") and not route_path(request.scope).startswith("/api/")


def error_response(request: Request, error: Exception) -> Response:
    refusal = _refusal(error)
    if wants_page(request):
        phrase = HTTPStatus(refusal.status).phrase
        page = render(request, "error.html", refusal.status, phrase=phrase, message=_brief(refusal.message))
        page.headers.update(refusal.headers)
        return page
    faults = list(refusal.faults[:MAX_FAULTS])
    body = ErrorBody(error=Problem(message=_brief(refusal.message), faults=faults))
    return Response(body.model_dump_json(), refusal.status, refusal.headers, "application/json")


def _refusal(error: Exception) -> _Refusal:
    match error:
        case HTTPException():
            return _Refusal(error.status_code, error.detail, headers=error.headers or {})
        case RequestValidationError():
            return _invalid(error.errors()[:MAX_FAULTS])
        case NotFoundError():
            return _Refusal(404, str(error))
        case FieldError():
            return _Refusal(422, str(error), [Fault(field=_brief(error.field), message=_brief(error.cause))])
        case BadInputError():
            return _Refusal(422, str(error), getattr(error, "faults", ()))
        case DataError() | OverflowError():
            return _Refusal(422, f"a value is out of range: {str(getattr(error, 'orig', error)).splitlines()[0]}")
        case OperationalError() | TimeoutError() | RedisError():
            server = "Redis" if isinstance(error, RedisError) else "the database"
            return _Refusal(503, f"{server} is out of reach; it is safe to send this again", (), {"Retry-After": "5"})
        case GripewatchError():
            # Only here: masking what a caller sent would confirm a guess.
            return _Refusal(503, redacted(str(error)))
    # This answer passes through no middleware.
    return _Refusal(500, "gripewatch failed; the web server's log has the cause", headers=SECURITY_HEADERS)


def _invalid(errors: Sequence[Mapping[str, Any]]) -> _Refusal:
    if errors[0]["type"] == "json_invalid":
        return _Refusal(400, f"the body is not JSON: {errors[0]['ctx']['error']}")
    if isinstance(errors[0].get("input"), bytes):
        return _Refusal(415, "send the body with `Content-Type: application/json`")
    faults = [
        Fault(
            index=next((part for part in each["loc"] if isinstance(part, int)), None),
            field=_brief(".".join(map(str, each["loc"][1:] or each["loc"]))),
            message=_brief(each["msg"].removeprefix("Value error, ")),
        )
        for each in errors
    ]
    return _Refusal(422, f"{faults[0].field}: {faults[0].message}", faults)


def _brief(text: str) -> str:
    """A message may quote what was sent, which can be huge, or no valid Unicode."""
    shown = text[:_LONGEST_MESSAGE].encode(errors="backslashreplace").decode()
    return shown + "…" * (len(text) > _LONGEST_MESSAGE)
