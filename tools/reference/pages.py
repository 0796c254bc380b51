"""The pages of the reference, as the code now gives them."""

from pathlib import Path

from tools.reference import commands, config, web

FOLDER = Path(__file__).parents[2] / "docs" / "reference"

_NOTE = "<!-- Written by `make reference`. To change it, change the code. -->"


def pages() -> dict[str, str]:
    blocks = {
        "commands.md": commands.page(),
        "config.md": config.page(),
        "api.md": web.api_page(),
        "metrics.md": web.metrics_page(),
    }
    return {name: "\n\n".join([_NOTE, *each]) + "\n" for name, each in blocks.items()}
