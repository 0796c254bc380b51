"""What no route accepts: a body past its limit, or text that Postgres cannot hold."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from fastapi import HTTPException, Request
from starlette.concurrency import run_in_threadpool
from starlette.types import Message, Receive

from models.errors import FieldError, NotFoundError
from models.records import UNSTORABLE
from producers.json_size import TOO_DEEP, excess_in

MAX_BODY_BYTES = 32_000_000
MAX_UPLOAD_BYTES = 200_000_000
MAX_STRANGERS_BYTES = 20_000
MAX_INTAKE_VALUES = 3_000_000
MAX_OTHER_VALUES = 50_000
_UPLOAD = re.compile("/api/v1/apps(/[^/]+/imports)?")


@dataclass(frozen=True)
class BodyLimit:
    size: int
    json_values: int | None = None


STRANGERS = BodyLimit(MAX_STRANGERS_BYTES)
INTAKE = BodyLimit(MAX_BODY_BYTES, MAX_INTAKE_VALUES)


def limit_for(request: Request, path: str) -> BodyLimit:
    """Of any route but intake, which reads its body as JSON whatever type it is said to have."""
    kind = request.headers.get("Content-Type", "").lower()
    if kind.startswith("multipart/form-data"):
        return BodyLimit(MAX_UPLOAD_BYTES if _UPLOAD.fullmatch(path) else MAX_BODY_BYTES)
    return BodyLimit(MAX_BODY_BYTES, None if kind.startswith("application/x-www-form-urlencoded") else MAX_OTHER_VALUES)


def bounded(request: Request, receive: Receive, limit: BodyLimit) -> Receive:
    announced, received = int(request.headers.get("Content-Length", 0)), 0
    parts: list[bytes] = []

    async def receive_within_limit() -> Message:
        nonlocal received
        message = await receive() if announced <= limit.size else {}
        received += len(message.get("body", b""))
        if max(announced, received) > limit.size:
            raise HTTPException(413, f"the body is larger than the limit of {limit.size:,} bytes")
        if limit.json_values and message["type"] == "http.request":
            parts.append(message.get("body", b""))
            if not message.get("more_body"):
                excess = await run_in_threadpool(excess_in, b"".join(parts), limit.json_values)
                parts.clear()
                if excess:
                    raise HTTPException(400 if excess == TOO_DEEP else 413, f"the body {excess}")
        return message

    return receive_within_limit


async def check_text(request: Request) -> None:
    """A route that reads its own body, as intake does, answers for that body itself."""
    if UNSTORABLE.search(request.scope["path"]):
        raise NotFoundError("nothing has a NUL character in its name")
    given: list[tuple[str, Any]] = [*request.query_params.multi_items()]
    kind = request.headers.get("Content-Type", "")
    if request.scope["route"].body_field and "form" in kind:
        given += (await request.form()).multi_items()
    elif request.scope["route"].body_field and "json" in kind and await request.body():
        body = await request.json()
        given += body.items() if isinstance(body, dict) else [("body", body)]
    for field, value in given:
        if any(UNSTORABLE.search(text) for text in _texts([field, value])):
            raise FieldError(field, "holds a NUL character, or half of a surrogate pair")


def _texts(values: list[Any]) -> Iterator[str]:
    while values:
        match values.pop():
            case str(text):
                yield text
            case list(items):
                values += items
            case dict(members):
                values += [*members, *members.values()]
