"""Commands and their options, from what `--help` shows."""

from collections import defaultdict
from collections.abc import Iterator
from enum import Enum
from typing import Any

from typer.core import TyperArgument, TyperGroup
from typer.main import get_command

from gripewatch.cli.main import app
from tools.reference.markdown import codes, one_line, table

# An option in one of these panels of `--help` means the same in every command, so it is listed once.
_SHARED_PANELS = ("Reading the file", "Scoring")


def every_command(command: Any = None, name: str = "") -> Iterator[tuple[str, Any, str]]:
    """Each one's whole name, the command, and its panel."""
    group = command or get_command(app)
    assert isinstance(group, TyperGroup)
    for own_name, each in group.commands.items():
        whole_name = f"{name} {own_name}".strip()
        if isinstance(each, TyperGroup):
            yield from every_command(each, whole_name)
        else:
            yield whole_name, each, vars(command or each)["rich_help_panel"]


def page() -> Iterator[str]:
    panels = defaultdict(list)
    shared: dict[str, dict[str, list[str]]] = {panel: {} for panel in _SHARED_PANELS}
    for name, command, panel in every_command():
        panels[panel].append((name, command))
        for each in command.params:
            shared.get(each.rich_help_panel, {}).setdefault(each.opts[0], _row(each))
    yield "# Commands"
    yield (
        "The exit status is 0 for success, 2 for bad input, and 1 for any other failure, unless a command says\n"
        "otherwise. Data goes to standard output, and messages and progress to standard error."
    )
    index = {panel: [f"[`{name}`](#{name.replace(' ', '-')})" for name, _ in own] for panel, own in panels.items()}
    yield table(["To", "Commands"], ([panel, ", ".join(links)] for panel, links in index.items()))
    for panel, own in panels.items():
        yield f"## {panel}"
        for name, command in own:
            yield from _command(name, command)
    yield "## Shared options"
    for panel, rows in shared.items():
        yield f"### {panel}"
        yield table(["Option", "Meaning"], rows.values())


def _command(name: str, command: Any) -> Iterator[str]:
    yield f"### {name}"
    usage = [_spelled(each) for each in command.params if each.required or isinstance(each, TyperArgument)]
    yield f"`{' '.join(['gripewatch', name, *usage])}`"
    yield one_line(command.help)
    if own := [each for each in command.params if each.rich_help_panel not in _SHARED_PANELS]:
        yield table(["Argument or option", "Meaning"], map(_row, own))
    for panel in _SHARED_PANELS:
        if options := [each.opts[0] for each in command.params if each.rich_help_panel == panel]:
            yield f"[{panel}](#{panel.lower().replace(' ', '-')}): {codes(options)}."


def _spelled(parameter: Any) -> str:
    value: str = parameter.metavar or parameter.name.upper()
    if isinstance(parameter, TyperArgument):
        value += "..." * (parameter.nargs < 0)
        return value if parameter.required else f"[{value}]"
    names = " / ".join([*parameter.opts, *parameter.secondary_opts])
    return names if parameter.is_flag else f"{names} {value}"


def _row(parameter: Any) -> list[str]:
    facts = [parameter.help]
    kind = parameter.type_descriptor.annotation
    if isinstance(kind, type) and issubclass(kind, Enum):
        facts.append(f"One of {codes(each.value for each in kind)}.")
    if parameter.min is not None and parameter.max is not None:
        facts.append(f"From {parameter.min:g} to {parameter.max:g}.")
    if parameter.default:
        default = parameter.opts[0] if parameter.default is True else parameter.default
        facts.append(f"By default `{default}`.")
    return [f"`{_spelled(parameter)}`", " ".join(facts)]
