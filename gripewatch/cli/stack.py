import socket
import sys
from pathlib import Path
from typing import Annotated

import typer

from gripewatch.console import say
from gripewatch.stack.roles import DEFAULT_PORTS, LOOPBACK, Role
from models.errors import GripewatchError


def demo(
    then_exit: Annotated[bool, typer.Option("--exit", help="Stop once the page has been shown.")] = False,
) -> None:
    """Start everything, stream synthetic reviews with a spike, and show the page.

    It runs on a throwaway database of its own, and never touches yours.
    """
    from gripewatch.demo.script import run_demo

    run_demo(then_exit)


def up(
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="Apply this config file first.")] = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="Of the pages and the API.")] = DEFAULT_PORTS[Role.WEB],
    flower_port: Annotated[int, typer.Option(min=1, max=65535, help="Of Flower.")] = DEFAULT_PORTS[Role.FLOWER],
) -> None:
    """Run everything in the foreground, on loopback, until SIGTERM or Ctrl-C.

    Postgres and Redis are embedded, unless DATABASE_URL and REDIS_URL name your own.
    """
    from gripewatch.operations.config import read_config
    from gripewatch.operations.sign_ins import one_time_link
    from gripewatch.stack.up import running_stack

    with running_stack(read_config(config) if config else None, port, flower_port) as stack:
        say("gripewatch is ready.")
        stack.tell_addresses()
        # A log file is no place for a credential.
        say(f"Sign in with {one_time_link() if sys.stderr.isatty() else 'a link from `gripewatch token link`'}")
        stack.wait_until(lambda: False, pause=0.5)


def run(
    role: Annotated[Role, typer.Argument(help="What this process does.")],
    host: Annotated[str, typer.Option(help="Where web or flower listens.")] = LOOPBACK,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="8000 for web and 5555 for flower by default.")
    ] = None,
) -> None:
    """Run one role alone, against DATABASE_URL and REDIS_URL."""
    from gripewatch.stack.running import run_role

    run_role(role, host, port or DEFAULT_PORTS.get(role, 0))


def migrate() -> None:
    """Bring the database to this version's schema. `up` does this by itself."""
    from gripewatch.stack.lone_database import reachable_database
    from migrations.upgrade import upgrade

    with reachable_database():
        upgrade()
    say("The database is up to date.")


def fetch_models(
    insight: Annotated[
        bool, typer.Option("--insight", help="Also those that describe incidents, in any language.")
    ] = False,
) -> None:
    """Download and prepare the models that the apps use. `up` does this by itself."""
    from gripewatch.operations.scorers import scorers_in_use
    from workers.scoring.hub import INSIGHT_MODELS, model_folder
    from workers.scoring.loading import prepare_scorer

    for choice in scorers_in_use():
        prepare_scorer(choice)
    for model in INSIGHT_MODELS if insight else ():
        model_folder(model)


def health(role: Annotated[Role, typer.Argument(help="The role to look for.")]) -> None:
    """Exit with status 0 if that role is alive on this host. For a container's health check."""
    from redis import RedisError

    from gripewatch.stack.liveness import living_roles

    try:
        hosts = {host for host, _ in living_roles()[role]}
    except RedisError as error:
        raise GripewatchError(f"Redis: {error}") from None
    if socket.gethostname() not in hosts:
        raise GripewatchError(f"{role} gives no sign of life on this host")
