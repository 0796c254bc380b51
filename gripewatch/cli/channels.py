from pathlib import Path
from typing import Annotated

import typer

from gripewatch.console import show
from models.errors import GripewatchError

app = typer.Typer(no_args_is_help=True, help="Check the channels that notices go to.")


@app.command("test")
def send_test(
    name: Annotated[str | None, typer.Argument(help="One channel. By default, all of them.")] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Take the channels from a config file. Needs no servers.")
    ] = None,
) -> None:
    """Send a notice that is marked as a test, and report each channel's result.

    In PagerDuty and Alertmanager it is a short-lived alert of severity `info`, which may notify whoever is on call.
    """
    from gripewatch.operations.channels import choose, public_url, send_test_notice, stored_channels
    from gripewatch.operations.config import read_config

    channels = choose(read_config(config).channels if config else stored_channels(only_in_use=name is None), name)
    failed = []
    for channel in channels:
        failure = send_test_notice(channel, None if config else public_url())
        show(f"{channel.name} ({channel.type}): {f'failed: {failure}' if failure else 'sent'}")
        failed += [channel.name] if failure else []
    if failed:
        raise GripewatchError(f"the test failed for {', '.join(failed)}")
