"""The manual's commands run, its links resolve, and its reference is current."""

import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from tests.running import Stack
from tools.reference.commands import every_command
from tools.reference.pages import FOLDER, pages

ROOT = Path(__file__).parents[1]
MANUAL = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
FENCED = re.compile(r"(?ms)^```(\w*)\n(.*?)^```")

every_page = pytest.mark.parametrize("page", MANUAL, ids=lambda page: str(page.relative_to(ROOT)))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", FENCED.sub("", page.read_text()))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each one's file and anchor."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", FENCED.sub("", page.read_text()))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def test_the_readmes_commands_run(tmp_path):
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    (tmp_path / ".venv").symlink_to(sys.prefix)
    stack, printed = Stack(tmp_path), {}

    def in_a_shell(script):
        env = os.environ | stack.env | {"PATH": os.defpath}
        done = subprocess.run(
            ["bash", "-ec", script], cwd=tmp_path, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{script}\n{done.stderr}"
        return done.stdout

    with ExitStack() as running:
        for terminal in (text for kind, text in FENCED.findall((ROOT / "README.md").read_text()) if kind == "sh"):
            sourced = ""
            for line in terminal.splitlines():
                match shlex.split(line, comments=True):
                    case ["make", *targets]:  # this test runs under them
                        subprocess.run(["make", "--dry-run", *targets], cwd=ROOT, check=True, capture_output=True)
                    case [".", _]:
                        sourced += f"{line}\n"
                    case ["gripewatch", "up", *options]:  # on free ports
                        running.enter_context(stack.running(*options))
                    case words:
                        printed[words[1]] = in_a_shell(sourced + line)
        assert stack.scored("wallet")["scored"] == len((ROOT / "docs" / "wallet.csv").read_text().splitlines()) - 1
        with httpx.Client(follow_redirects=True, headers={"Accept": "text/html"}) as browser:
            assert 'href="/apps/wallet"' in browser.get(printed["token"].strip()).text
    assert printed["replay"].count("complaints about login") == 1
    assert (tmp_path / "replay.png").stat().st_size
    assert "wallet" in printed["status"]


@every_page
def test_each_command_shown_exists_with_its_options(page):
    known = {
        name: {o for each in own.params for o in each.opts + each.secondary_opts} for name, own, _ in every_command()
    }
    shown = re.findall(r"(?m)(?:^|`|\$\()gripewatch ([a-z][^`#|)\n]*)", _code_in(page))
    for words in map(str.split, shown):
        options = known.get(" ".join(words[:2]), known.get(words[0]))
        assert options is not None, words
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= options | {"--help"}, words


def _code_in(page):
    text = page.read_text()
    blocks = [block for kind, block in FENCED.findall(text) if kind == "sh"]
    return "\n".join([*blocks, *re.findall("`[^`]+`", FENCED.sub("", text))])


@every_page
def test_each_link_resolves(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    assert set(MANUAL) - {target for target, _ in links(ROOT / "README.md")} == {ROOT / "README.md"}


def test_the_reference_is_current():
    assert {page.name: page.read_text() for page in FOLDER.iterdir()} == pages(), "run `make reference`"
