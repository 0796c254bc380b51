import os
import shutil
import subprocess

import pytest

from gripewatch.operations.doctor.examination import examine
from tests.running import free_port

needs_namespaces = pytest.mark.skipif(
    not shutil.which("unshare")
    or subprocess.run(["unshare", "--user", "--map-root-user", "--mount", "true"]).returncode,
    reason="this user cannot make a namespace",
)
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="it needs another user's files")


def troubles(checks=None):
    """As lines of text. This machine's own disk, memory and GPU are no test's concern."""
    if checks is None:
        checks = [each for each in examine(free_port(), free_port()) if each.subject not in ("disk", "memory", "GPU")]
    assert all((each.verdict == "ok") == (each.remedy is None) for each in checks)
    return [f"{each.verdict} {each.subject}: {each.message} -> {each.remedy}" for each in checks if each.remedy]


def assert_named(lines, *words):
    assert any(all(word in line for word in words) for line in lines), lines
