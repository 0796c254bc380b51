"""Where the real data and its judges lie: beside the checkout, and never in it."""

import subprocess
import sys
from pathlib import Path

SHARED = Path(__file__).parents[2] / "shared"
STREAMS = SHARED / "data" / "streams"


def judge_incidents(stream, replayed):
    """The judge's verdict on what `gripewatch replay --json` printed for the stream in that folder."""
    command = [sys.executable, SHARED / "tools" / "judge_incidents.py", stream, "/dev/stdin"]
    return subprocess.run(command, input=replayed, stdout=subprocess.PIPE, text=True)
