from pathlib import Path
from typing import Annotated

import typer

from gripewatch.console import say


def apply(file: Annotated[Path, typer.Argument(help="A YAML config file.")]) -> None:
    """Load a config file into the running gripewatch, all or nothing.

    An app that the file leaves out is paused, never deleted.
    """
    from gripewatch.operations.config import apply_config, read_config

    for line in apply_config(read_config(file)):
        say(line)
