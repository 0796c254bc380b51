"""Times `gripewatch import` of a large CSV beside a bare COPY of the same rows.

python -m benchmarks.importing [--rows 1000000]
"""

import argparse
import csv
import os
import random
import subprocess
import time
import uuid
from datetime import UTC, datetime, timedelta

from sqlalchemy import text

from benchmarks.scratch import scratch_servers
from gripewatch.demo.reviews import ordinary_review
from models.database import transaction
from tests.pipeline import configure
from tests.running import PROGRAM


def write_export(path, rows):
    """Synthetic reviews in a Google Play scraper's layout, newest first over a year."""
    chance, end = random.Random(0), datetime.now(UTC)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["reviewId", "userName", "content", "score", "thumbsUpCount", "at", "appVersion"])
        for number in range(rows):
            at = end - timedelta(days=365 * number / rows)
            reviews = [ordinary_review(chance, at) for _ in range(chance.randint(1, 6))]
            content = " ".join(review["text"] for review in reviews)
            review_id = uuid.UUID(int=chance.getrandbits(128))
            writer.writerow([review_id, "", content, reviews[0]["rating"], 0, f"{at:%F %T}", reviews[0]["version"]])


def timed_import(path):
    """Seconds, and the peak memory in MB."""
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen([PROGRAM, "import", "wallet", path]).pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def timed_copy(path, create):
    with transaction() as session:
        session.execute(text(f"DROP TABLE IF EXISTS bare; CREATE TABLE bare {create}; CHECKPOINT"))
    start = time.perf_counter()
    with transaction() as session, path.open("rb") as file:
        cursor = session.connection().connection.cursor()
        cursor.copy_expert("COPY bare FROM STDIN (FORMAT csv)", file, size=1 << 20)
    return time.perf_counter() - start


def main(rows, folder):
    write_export(export := folder / "export.csv", rows)
    configure()
    took, memory = timed_import(export)
    again, memory_again = timed_import(export)
    with transaction() as session, (stored := folder / "stored.csv").open("wb") as file:
        assert session.scalar(text("SELECT count(*) FROM reviews")) == rows
        session.connection().connection.cursor().copy_expert("COPY reviews TO STDOUT (FORMAT csv)", file)
    print(f"import: {took:.1f} s, {rows / took:,.0f} rows a second, {memory:.0f} MB")
    print(f"import again, all known: {again:.1f} s, {rows / again:,.0f} rows a second, {memory_again:.0f} MB")
    for name, create in (
        ("a table like ours", "(LIKE reviews INCLUDING INDEXES)"),
        ("one with no index", "(LIKE reviews)"),
    ):
        copy = timed_copy(stored, create)
        print(f"bare COPY into {name}: {copy:.1f} s; import takes {took / copy:.1f} times as long")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    with scratch_servers() as folder:
        main(rows, folder)
