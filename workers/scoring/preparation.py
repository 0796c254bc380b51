"""Converts a model for the CPU path and fits its heads, once, in a child process so that the caller stays small."""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from models.paths import cache_folder
from workers.scoring.adapter import ADAPTER_FILE
from workers.scoring.scorer import SCORER_VERSION


def prepared_folder(folder: Path) -> Path:
    """Where the converted form of the model in `folder` lies. It appears whole or not at all."""
    files = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in sorted(folder.glob("*.*"))]
    adapter = hashlib.sha256(ADAPTER_FILE.read_bytes()).hexdigest()
    key = hashlib.sha256(repr((SCORER_VERSION, adapter, str(folder), files)).encode()).hexdigest()[:16]
    prepared = cache_folder() / "encoders" / key
    if prepared.exists():
        return prepared
    prepared.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(prepared.with_suffix(".lock")):
        if not prepared.exists():
            print("Preparing the model; this happens once.", file=sys.stderr)
            partial = prepared.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            # -P keeps a `models` folder in the current directory from being imported.
            command = [sys.executable, "-P", "-m", "workers.scoring.conversion", str(folder), str(partial)]
            child = subprocess.run(command, capture_output=True, text=True, check=False)
            if child.returncode:
                shutil.rmtree(partial)
                raise RuntimeError(child.stderr.strip().rpartition("\n")[2] or f"exit status {child.returncode}")
            partial.rename(prepared)
    return prepared
