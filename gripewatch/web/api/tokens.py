"""Named tokens."""

from fastapi import APIRouter

from gripewatch.operations.tokens import TokenSummary, create_token, list_tokens, revoke_token
from models.access import Access
from models.schema import Name, Strict

router = APIRouter(tags=["access"])


class NewToken(Strict):
    name: Name
    access: Access = Access.READ


@router.get("/tokens")
def get_tokens() -> dict[str, list[TokenSummary]]:
    """The named tokens, without their secrets."""
    return {"tokens": list_tokens()}


@router.post("/tokens", status_code=201)
def post_token(new: NewToken) -> dict[str, str]:
    """Create a token. This is the only time that it is shown."""
    return {"name": new.name, "token": create_token(new.name, new.access)}


@router.delete("/tokens/{name}", status_code=204)
def delete_token(name: str) -> None:
    """Revoke a token, and sign out the browsers that used it."""
    revoke_token(name)
