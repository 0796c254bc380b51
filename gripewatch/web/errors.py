"""One shape for every error: {"error": {"message", "faults": [{"index", "field", "message"}]}}."""

from collections.abc import Mapping, Sequence
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from sqlalchemy.exc import OperationalError, TimeoutError
from starlette.exceptions import HTTPException

from models.errors import BadInputError, UnknownAppError


class BadRecordsError(BadInputError):
    def __init__(self, faults: Sequence[Mapping[str, Any]]) -> None:
        first = faults[0]
        field = f", field {first['field']}" if first["field"] else ""
        super().__init__(f"record at index {first['index']}{field}: {first['message']}. Nothing was stored.")
        self.faults = faults


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    def refused(_: Request, error: HTTPException) -> JSONResponse:
        return _response(error.status_code, error.detail, headers=error.headers)

    @app.exception_handler(BadInputError)
    def bad_input(_: Request, error: BadInputError) -> JSONResponse:
        return _response(404 if isinstance(error, UnknownAppError) else 422, str(error), getattr(error, "faults", ()))

    @app.exception_handler(OperationalError)
    @app.exception_handler(TimeoutError)
    def unavailable(_: Request, error: Exception) -> JSONResponse:
        return _response(
            503, "the database is out of reach; it is safe to send this again", headers={"Retry-After": "5"}
        )


def _response(
    status: int, message: str, faults: Sequence[Mapping[str, Any]] = (), headers: Mapping[str, str] | None = None
) -> JSONResponse:
    return JSONResponse({"error": {"message": message, "faults": faults}}, status, headers)
