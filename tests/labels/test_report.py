import csv
import io
import json

from hypothesis import given
from hypothesis import strategies as st

from gripewatch.operations.corrections import correct
from gripewatch.operations.report import mapping
from gripewatch.operations.spreadsheet import csv_lines
from tests.labels.support import CRASH, FEATURES, LOGIN, number_of
from tests.pipeline import ago, configure, push, score_all
from tests.running import gripewatch, in_process, write_lines
from workers.label_sets import sweep_retired

PRAISE = "Signing in with my password is quick and easy, love it."
HOSTILE = '=HYPERLINK("x") <script>alert(1)</script> The app crashes every time I open it.'
REVIEWS = [
    {"id": f"r{at}", "text": text, "rating": 5 if text == PRAISE else 1, "created_at": ago(days=at).isoformat()}
    for at, text in enumerate([CRASH, LOGIN, PRAISE, HOSTILE, ""])
]


def table(done):
    return [line.rsplit(maxsplit=2) for line in done.stdout.splitlines()[1:]]


def test_a_file_gives_one_page_that_loads_nothing_and_a_csv_with_no_formula(tmp_path):
    (tmp_path / "features.yaml").write_text(json.dumps(FEATURES))
    write_lines(tmp_path / "reviews.jsonl", [*REVIEWS, REVIEWS[0], {"text": LOGIN}])
    done = gripewatch("report", "reviews.jsonl", "--features", "features.yaml", "--csv", "map.csv", cwd=tmp_path)
    assert table(done) == [["login", "2", "1"], ["crashes", "2", "0"], ["Project Otter", "0", "0"]]
    page = (tmp_path / "report.html").read_text()
    assert all(part in page for part in (CRASH, PRAISE, "&lt;script&gt;", "<svg", "Never mentioned: Project Otter"))
    assert not any(part in page for part in ("<script", "src=", "http:", "https:"))
    lines = {row["id"]: row for row in csv.DictReader(io.StringIO((tmp_path / "map.csv").read_text("utf-8-sig")))}
    assert (lines["r3"]["text"], lines["r2"]["other_mentions"]) == ("'" + HOSTILE, "login")

    refused = in_process(
        "report", "reviews.jsonl", "--features", "features.yaml", "--csv", "reviews.jsonl", cwd=tmp_path, expect=2
    )
    assert "must not name a file that is read" in refused.stderr


def test_a_stored_apps_report_follows_its_corrections(database, tmp_path):
    configure(features=FEATURES)
    assert "no scored review" in in_process("report", "--app", "wallet", cwd=tmp_path, expect=2).stderr
    assert list(tmp_path.iterdir()) == []
    push(REVIEWS)
    score_all()
    correct("wallet", number_of(CRASH), "crashes", False)
    assert table(in_process("report", "--app", "wallet", cwd=tmp_path))[:2] == [
        ["login", "1", "1"],
        ["crashes", "1", "0"],
    ]


@given(st.lists(st.text(st.sampled_from("=+-@\t\r\n ;,\"'a1＝"), max_size=6), min_size=1, max_size=3))
def test_no_cell_can_start_a_formula_and_none_loses_text(cells):
    _, row = csv.reader(io.StringIO("".join(csv_lines(["column"], [cells])), newline=""))
    assert not any(cell.lstrip().startswith(tuple("=+-@＝")) for cell in row)
    assert all(read in (cell, "'" + cell) for read, cell in zip(row, cells, strict=True))


def test_a_label_set_that_takes_over_meanwhile_takes_no_complaint_from_a_report(database, monkeypatch):
    configure(features=FEATURES)
    push(REVIEWS)
    score_all()
    monkeypatch.setattr(mapping, "chunk_size", lambda _: 1)
    mapped = mapping.map_stored(mapping.active_label_set("wallet"), None, lambda _: None)
    first = next(mapped)
    configure(features=FEATURES[:2])
    score_all()
    sweep_retired()
    assert sum(bool(each.complaints) for each in [first, *mapped]) == 3
