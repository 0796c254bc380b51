"""Replays each real stream whole, and fails if its judge does.

python -m benchmarks.detector.known_events [STREAM...]
"""

import subprocess
import sys

from benchmarks.shared import STREAMS, judge_incidents
from tests.running import PROGRAM


def passes(stream):
    command = [PROGRAM, "replay", stream / "reviews.jsonl.gz", "--features", stream / "features.yaml", "--json"]
    verdict = judge_incidents(stream, subprocess.check_output(command, text=True))
    print(verdict.stdout, flush=True)
    return verdict.returncode == 0


if __name__ == "__main__":
    streams = [STREAMS / name for name in sys.argv[1:]] or sorted(STREAMS.iterdir())
    sys.exit(", ".join(f"{stream.name} fails" for stream in streams if not passes(stream)) or 0)
