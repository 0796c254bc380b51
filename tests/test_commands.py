"""The commands that need no servers, and `import`."""

import json
import random

import pytest

from gripewatch.demo.reviews import CRASH_COMPLAINTS, FEATURES, complaint, ordinary_history
from gripewatch.operations.status import status
from tests.pipeline import ago, configure
from tests.running import gripewatch, in_process, write_lines

AT = "2026-03-01T12:00:00+00:00"


@pytest.fixture
def features(tmp_path):
    (path := tmp_path / "features.yaml").write_text(json.dumps({"features": FEATURES}))
    return path


def json_lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_score_gives_a_line_for_each_review_from_standard_input(features):
    texts = {"a": "I cannot log in at all", "b": "Signing in is so easy, love it", "c": ""}
    lines = "".join(json.dumps({"id": key, "text": text}) + "\n" for key, text in texts.items())
    scored = json_lines(gripewatch("score", "-", "--features", features, input=lines))
    assert [(line["id"], line["complaints"]) for line in scored] == [("a", ["login"]), ("b", []), ("c", [])]


def test_a_dry_run_prints_records_and_reports_a_bad_row(tmp_path):
    file = write_lines(tmp_path / "r.jsonl", [{"id": "a", "text": "Hi", "created_at": AT}, {"text": "Hi", "rating": 9}])
    done = gripewatch("import", "nobody", file, "--dry-run", expect=2)
    assert json_lines(done) == [{"id": "a", "created_at": AT, "rating": None, "text": "Hi", "version": None}]
    assert "line 2: rating" in done.stderr


def test_import_counts_each_row_once(database, tmp_path):
    configure()
    records = [{"text": "Good"}, {"text": "Good"}, {"text": "", "rating": 5}, {"text": "Bad", "rating": 0.5}]
    file = write_lines(tmp_path / "r.jsonl", [record | {"created_at": AT} for record in records])
    first, again = (run("import", "wallet", file, expect=2).stderr for run in (gripewatch, in_process))
    assert "2 new, 0 edited, 0 already known, 1 without text, 1 refused" in first
    assert "0 new, 0 edited, 3 already known, 0 without text, 1 refused" in again
    assert [(app["reviews"], app["waiting"], app["without_text"]) for app in status()["apps"]] == [(3, 2, 1)]
    assert "the apps are: wallet" in in_process("import", "walet", file, expect=2).stderr


def test_replay_lists_and_draws_the_pages_and_keeps_review_text_harmless(features, tmp_path):
    chance = random.Random(5)
    phrases = [f"{text} \x1b]0;owned\x07" for text in CRASH_COMPLAINTS]
    reviews = ordinary_history(chance, ago(), 20, 20) + [
        complaint(chance, ago(days=6, minutes=n), phrases, "5") for n in range(15)
    ]
    chart = tmp_path / "chart.svg"
    shown = gripewatch(
        "replay", write_lines(tmp_path / "r.jsonl", reviews), "--features", features, "--chart", chart
    ).stdout
    assert shown.count("complaints about crashes") == 1
    assert "EARS" in shown
    assert "owned" in shown
    assert "\x1b" not in shown
    assert "gripewatch: 1" in chart.read_text()


def test_evaluate_counts_hits_and_misses(features, tmp_path):
    labelled = [
        {"text": "I cannot log in at all", "complaints": ["Login"]},
        {"text": "Lovely app", "complaints": ["cards"]},
    ]
    result = json.loads(
        gripewatch("evaluate", write_lines(tmp_path / "l.jsonl", labelled), "--features", features, "--json").stdout
    )
    assert result["overall"] == {"labelled": 2, "precision": 1, "recall": 0.5, "f1": 0.667}
    assert (result["features"]["login"]["f1"], result["features"]["cards"]["recall"]) == (1, 0)
    wrong = write_lines(tmp_path / "w.jsonl", [{"text": "Hi", "complaints": ["logn"]}])
    assert "line 1: complaints: 'logn'" in in_process("evaluate", wrong, "--features", features, expect=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["score", "gone.jsonl"], "gone.jsonl"),
        (["score", "r.jsonl", "--scorer", "magic"], "magic"),
        (["score", "r.jsonl", "--timezone", "Mars/Olympus"], "--timezone"),
        (["score", "r.jsonl", "--column", "text"], "FIELD=COLUMN"),
        (["replay", "r.jsonl"], "created_at"),
        (["replay", "r.jsonl", "--chart", "out.doc"], "--chart"),
        (["replay"], "either FILE"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(features, tmp_path, arguments, message):
    write_lines(tmp_path / "r.jsonl", [{"text": "Hi"}])
    assert message in in_process(*arguments, "--features", features, cwd=tmp_path, expect=2).stderr
