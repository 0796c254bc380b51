"""Coverage-guided fuzzing of the parsers: `python -m benchmarks.fuzzing FOLDER [--seconds N] [TARGET...]`.

FOLDER keeps each target's corpus and log, and any input that crashed it, hung it or took too much memory.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

import atheris

_GUIDED_BY = ["gripewatch", "models", "producers"]
_CAPS = ["-timeout=30", "-rss_limit_mb=1500", "-max_len=8192"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("targets", nargs="*")
    parser.add_argument("--seconds", type=int, default=20, help="for each target")
    parser.add_argument("--here", action="store_true", help=argparse.SUPPRESS)  # libFuzzer ends its process
    options = parser.parse_intermixed_args()
    if options.here:
        fuzz(options.targets[0], options.folder, options.seconds)
    from tests.limits.targets import TARGETS

    sound = [report(name, options.folder, options.seconds) for name in options.targets or TARGETS]
    sys.exit(not all(sound))


def report(name: str, folder: Path, seconds: int) -> bool:
    folder.mkdir(parents=True, exist_ok=True)
    log = folder / f"{name}.log"
    with log.open("w") as output:
        command = [sys.executable, "-m", "benchmarks.fuzzing", str(folder), name, f"--seconds={seconds}", "--here"]
        failed = subprocess.run(command, stdout=output, stderr=output).returncode
    counts = re.findall(r"^(?:#|stat::number_of_executed_units: )(\d+)", log.read_text(errors="replace"), re.MULTILINE)
    verdict = f"FAILED, see {log}" if failed else "no finding"
    print(f"{name:15} {int(counts[-1]) if counts else 0:>10,} executions  {verdict}", flush=True)
    return not failed


def fuzz(name: str, folder: Path, seconds: int) -> None:
    with atheris.instrument_imports(include=_GUIDED_BY):
        import producers.files.excel
        import producers.files.parquet  # noqa: F401
        from tests.limits.targets import TARGETS

    corpus = folder / name
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(TARGETS[name].seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    flags = [f"-max_total_time={seconds}", f"-artifact_prefix={folder}/{name}-", "-print_final_stats=1", *_CAPS]
    atheris.Setup([sys.argv[0], str(corpus), *flags], TARGETS[name].run)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
