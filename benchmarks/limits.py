"""Synthetic input just under the limits, with each command's peak memory: `python -m benchmarks.limits [CASE...]`."""

import json
import multiprocessing
import os
import random
import string
import subprocess
import sys
import tempfile
from pathlib import Path

from models.features import MAX_DEFINITION_LENGTH, MAX_FEATURES
from models.schema import MAX_NAME_LENGTH
from producers.files.limits import MAX_COLUMNS
from producers.records import MAX_TEXT_LENGTH
from tests.limits.capped import ONE_THREAD, caps
from tests.running import PROGRAM, write_lines

CAP = {"megabytes": 3000, "seconds": 600}
LATIN, HAN = string.ascii_lowercase + " ", [chr(code) for code in range(0x4E00, 0x9FA0)]
ROWS = 1_000_000
chance = random.Random(0)


def text(length, letters=LATIN):
    """No word comes twice, which is the worst case for caches and for the search index."""
    return "a" + "".join(chance.choices(letters, k=length - 2)) + "a"


def longest_reviews():
    scripts = [LATIN, HAN, "a", "!. \n", "\u0301\u0316"]
    return [
        {"title": text(MAX_TEXT_LENGTH, each), "text": text(MAX_TEXT_LENGTH, each), "created_at": "2025-03-04"}
        for each in scripts * 5
    ]


def largest_label_set():
    return [{"name": text(MAX_NAME_LENGTH), "definition": text(MAX_DEFINITION_LENGTH)} for _ in range(MAX_FEATURES)]


def ordinary_reviews(count):
    texts = [text(220) for _ in range(1000)]
    return ({"id": at, "text": f"{texts[at % 1000]} {at}", "at": 1742850300 + at, "score": 1} for at in range(count))


def scoring(path):
    write_lines(path, longest_reviews())
    path.with_name("features.yaml").write_text(json.dumps(largest_label_set()))


def json_document(path):
    with path.open("w") as file:
        file.write('{"data": [')
        file.writelines(f"{json.dumps(record)},\n" for record in ordinary_reviews(ROWS - 1))
        file.write('{"text": "Last"}]}')


def pandas_layout(path):
    records = list(ordinary_reviews(ROWS // 2))
    path.write_text(json.dumps({name: dict(enumerate(each[name] for each in records)) for name in records[0]}))


def parquet(path):
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.Table.from_pylist(list(ordinary_reviews(ROWS))), path)


def widest_csv(path):
    header = ",".join(["text", *(f"column {at}" for at in range(1, MAX_COLUMNS))])
    path.write_text(f"{header}\n" + f"Slow{',1' * (MAX_COLUMNS - 1)}\n" * 1000)


def pipeline():
    """Through intake, the scorer and the search index, on servers of its own."""
    from benchmarks.scratch import scratch_servers, sql
    from tests.pipeline import configure, push, score_all

    with scratch_servers():
        configure(features=largest_label_set())
        push({"id": at} | record for at, record in enumerate(longest_reviews()))
        score_all()
        print(*sql("SELECT review_id FROM search_entries"), sep="\n")


DRY_RUN = [PROGRAM, "import", "wallet", "input", "--dry-run"]
CASES = {  # what writes the input, the command, and the lines that it must print
    "score": (scoring, [PROGRAM, "score", "input", "--features", "features.yaml"], 25),
    "pipeline": (Path.touch, [sys.executable, "-c", "from benchmarks.limits import pipeline; pipeline()"], 25),
    "json": (json_document, DRY_RUN, ROWS),
    "pandas": (pandas_layout, DRY_RUN, ROWS // 2),
    "parquet": (parquet, DRY_RUN, ROWS),
    "columns": (widest_csv, DRY_RUN, 1000),
}


def measure(name, folder):
    write, command, expected = CASES[name]
    # In a process of its own, since a child's peak memory starts at its parent's.
    (writer := multiprocessing.get_context("fork").Process(target=write, args=(folder / "input",))).start()
    writer.join()
    env = os.environ | ONE_THREAD | {"PYTHONPATH": str(Path(__file__).parents[1])}
    process = subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE, preexec_fn=caps(**CAP))
    lines = sum(1 for _ in process.stdout)
    _, status, usage = os.wait4(process.pid, 0)
    assert (status, lines) == (0, expected), (name, status, lines)
    size, seconds = (folder / "input").stat().st_size / 1e6, usage.ru_utime + usage.ru_stime
    print(f"{name}: {size:.0f} MB of input, {usage.ru_maxrss / 1024:.0f} MiB at the peak, {seconds:.0f} s of CPU")


if __name__ == "__main__":
    for case in sys.argv[1:] or CASES:
        with tempfile.TemporaryDirectory() as scratch:
            measure(case, Path(scratch))
