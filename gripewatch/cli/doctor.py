from typing import Annotated

import typer

from gripewatch.cli.options import AsJson
from gripewatch.console import show, show_json
from gripewatch.stack.roles import DEFAULT_PORTS, Role

_Port = Annotated[int, typer.Option(min=1, max=65535, help="As you will give it to `up`.")]


def doctor(
    port: _Port = DEFAULT_PORTS[Role.WEB], flower_port: _Port = DEFAULT_PORTS[Role.FLOWER], as_json: AsJson = False
) -> None:
    """Name what is wrong with this set-up, and what to do about it.

    It changes nothing, and asks no store or channel. The exit status is 1 if a check fails.
    """
    from gripewatch.operations.doctor.examination import examine
    from gripewatch.operations.doctor.findings import is_sound

    checks = examine(port, flower_port)
    if as_json:
        show_json({"healthy": is_sound(checks), "checks": checks})
    else:
        for each in checks:
            show(f"{each.verdict:8} {each.subject}: {each.message}")
            if each.remedy:
                show(f"{'':8} -> {each.remedy}")
        show("Healthy." if is_sound(checks) else "Not healthy.")
    raise typer.Exit(0 if is_sound(checks) else 1)
