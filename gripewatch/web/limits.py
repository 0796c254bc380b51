"""What no route accepts: a body past its limit, or text that Postgres cannot hold."""

import re
from collections.abc import Iterator
from typing import Any

from fastapi import HTTPException, Request
from starlette.types import Message, Receive

from models.errors import FieldError, NotFoundError

MAX_BODY_BYTES = 32_000_000
MAX_UPLOAD_BYTES = 200_000_000
MAX_STRANGERS_BYTES = 20_000
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def bounded(request: Request, receive: Receive, limit: int) -> Receive:
    announced, received = int(request.headers.get("Content-Length", 0)), 0

    async def receive_within_limit() -> Message:
        nonlocal received
        if announced <= limit:
            message = await receive()
            received += len(message.get("body", b""))
            if received <= limit:
                return message
        raise HTTPException(413, f"the body is larger than the limit of {limit:,} bytes")

    return receive_within_limit


async def check_text(request: Request) -> None:
    """A route that reads its own body, as intake does, answers for that body itself."""
    if _UNSTORABLE.search(request.scope["path"]):
        raise NotFoundError("nothing has a NUL character in its name")
    given: list[tuple[str, Any]] = [*request.query_params.multi_items()]
    kind = request.headers.get("Content-Type", "")
    if request.scope["route"].body_field and "form" in kind:
        given += (await request.form()).multi_items()
    elif request.scope["route"].body_field and "json" in kind and await request.body():
        body = await request.json()
        given += body.items() if isinstance(body, dict) else [("body", body)]
    for field, value in given:
        if any(_UNSTORABLE.search(text) for text in _texts([field, value])):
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
