from datetime import datetime
from typing import Annotated

import typer

from gripewatch.cli.options import AsJson
from gripewatch.console import say, show, show_json, show_table
from models.access import Access

app = typer.Typer(no_args_is_help=True, help="Give and take back access to the pages and the API.")

Name = Annotated[str, typer.Argument(help="Who or what holds it, such as prometheus.")]


@app.command()
def create(
    name: Name,
    access: Annotated[Access, typer.Option(help="read changes nothing, and ingest only sends reviews.")] = Access.READ,
) -> None:
    """Print a new token. Only its hash is kept, so it cannot be shown again."""
    from gripewatch.operations.tokens import create_token

    show(create_token(name, access))
    say(f"Created {name}, with {access} access. Copy it now: it cannot be shown again.")


@app.command("list")
def list_all(as_json: AsJson = False) -> None:
    """List the named tokens. GRIPEWATCH_TOKEN is not among them."""
    from gripewatch.operations.tokens import list_tokens

    tokens = list_tokens()
    if as_json:
        show_json({"tokens": tokens})
        return
    rows = [(each.name, each.access, _shown(each.created_at), _shown(each.used_at)) for each in tokens]
    show_table(("Name", "Access", "Created", "Last used"), rows)


@app.command()
def revoke(name: Name) -> None:
    """End a token at once, and sign out the browsers that used it."""
    from gripewatch.operations.tokens import revoke_token

    revoke_token(name)
    say(f"Revoked {name}.")


@app.command()
def link() -> None:
    """Print a link that signs one browser in, with full access. It works once, within 15 minutes."""
    from gripewatch.operations.sign_ins import one_time_link

    show(one_time_link())


def _shown(at: datetime | None) -> str:
    return at.isoformat(timespec="minutes") if at else "never"
