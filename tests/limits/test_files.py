"""A file past a limit is refused by the real program, within a cap on memory and time."""

import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gripewatch.operations.evaluating import read_labelled
from models.errors import BadInputError
from producers.files import limits
from producers.files.limits import MIB
from tests.limits.capped import capped
from tests.limits.seeds import NAMESPACE, PARQUET, workbook_with, workbook_with_rows, workbook_with_texts


def mebibytes(count, of):
    return [of * (MIB // len(of))] * count


def gzipped(start, repeated, count, end=b""):
    return gzip.compress(start) + gzip.compress(mebibytes(1, repeated)[0]) * count + gzip.compress(end)


def parquet(texts, **options):
    options = {"compression": "zstd", "write_statistics": False, "store_schema": False} | options
    pq.write_table(pa.table({"text": texts}), saved := io.BytesIO(), **options)
    return saved.getvalue()


def repeated(text, rows):
    return pa.DictionaryArray.from_arrays(pa.repeat(0, rows), [text])


def many_keys(lines):
    records = ({"text": "a"} | {f"{line}_{key}": 0 for key in range(10_000)} for line in range(lines))
    return "\n".join(map(json.dumps, records)).encode()


PAST = {
    "gzip that unpacks to 10 GB": (lambda: gzipped(b"text\n", b"a\n", 10_000), "200 times its size"),
    "one endless line": (lambda: gzipped(b"text\n", b"a", 100), "line 2 is longer than the limit of 4,194,304"),
    "a million columns": (lambda: b"text" + b",a" * 1_000_000, "16,384 columns"),
    "new keys on every line": (lambda: many_keys(20), "16,384 columns"),
    "one endless JSON item": (lambda: gzipped(b"[[", b"[],", 100, b"[]]]"), "longer than the limit of 4,194,304"),
    "nested JSON": (lambda: b'{"a":' * 1_000_000, "limit of some 20,000 levels"),
    "a workbook that unpacks to 200 MB": (
        lambda: workbook_with({"xl/media/a": mebibytes(200, b"\0")}),
        "200 times its size",
    ),
    "a row of 25 million cells": (
        lambda: workbook_with_rows([b"<row>", *mebibytes(100, b"<c/>"), b"</row>"]),
        "1,000,000 XML elements",
    ),
    "a cell of 100 MB": (lambda: workbook_with_rows([b"<row><c><v>", *mebibytes(100, b"1")]), "limit of 64 MiB"),
    "20 million styles": (
        lambda: workbook_with({"xl/styles.xml": [b"<styleSheet %s><cellXfs>" % NAMESPACE, *mebibytes(100, b"<xf/>")]}),
        "1,000,000 XML elements",
    ),
    "11 million texts": (lambda: workbook_with_texts(mebibytes(100, b"<si></si>")), "10,000,000 different texts"),
    "one text in every cell, to 100 GB": (
        lambda: workbook_with_texts(
            [b"<si><t>", *mebibytes(10, b"a"), b"</t></si>"], [b'<row><c t="s"><v>0</v></c></row>'] * 10_000
        ),
        "limit of 8,192 MiB",
    ),
    "XML entities": (lambda: workbook_with_rows([], b'<!DOCTYPE a [<!ENTITY a "a">]>'), "declares XML entities"),
    "a row far below the last": (lambda: workbook_with_rows([b'<row r="2000000000"/>']), "1,048,576 rows"),
    "a Parquet page of 140 MB": (lambda: parquet(["a" * 130 * MIB], use_dictionary=False), "200 times its size"),
    "a Parquet text repeated to 100 GB": (lambda: parquet(repeated("a" * MIB, 100_000)), "limit of 8,192 MiB"),
}


def dry_run(tmp_path, content, expect):
    (path := tmp_path / "export").write_bytes(content)
    return capped("import", "wallet", path, "--dry-run", expect=expect)


@pytest.mark.parametrize("case", PAST)
def test_a_file_past_a_limit_is_refused(tmp_path, case):
    content, message = PAST[case]
    assert message in dry_run(tmp_path, content(), expect=2).stderr


@pytest.mark.parametrize(
    ("sound", "damaged"),
    [(b"\x15\x0c%\x02", b"\x15\x00%\x02"), (b"\x19\x18\x04text", b"\x19\x18\x04next")],
    ids=["the column's type", "the chunk's name"],
)
def test_a_parquet_footer_that_contradicts_itself_is_damage(tmp_path, sound, damaged):
    assert "is damaged" in dry_run(tmp_path, PARQUET[0].replace(sound, damaged), expect=2).stderr


def test_a_review_past_a_limit_costs_only_itself(tmp_path):
    deep = "[" * 1000 + "]" * 1000
    records = [{"text": "a" * 250_001}, {"text": "a", "title": "a" * 250_001}]
    records += [{"text": "a", field: "a" * 501} for field in ("id", "version", "language", "country")]
    records += [{"text": "a", "rating": "\u0301" * 200_000 + "\u0316" * 200_000}]
    lines = [*map(json.dumps, records), f'{{"text": {deep}}}', f'{{"text": "a", "created_at": {deep}}}']
    zalgo = "x" + "\u0301" * 124_000 + "\u0316" * 124_000  # the worst order for the sort in normalisation
    done = dry_run(tmp_path, "\n".join([*lines, json.dumps({"text": zalgo})]).encode(), expect=2)
    assert [sorted(json.loads(line)["text"]) for line in done.stdout.splitlines()] == [sorted(zalgo)]
    assert (done.stderr.count("limit of 250,000"), done.stderr.count("limit of 500")) == (2, 4)


def test_formatting_in_the_last_column_costs_nothing(tmp_path):
    row = b'<row><c t="inlineStr"><is><t>Slow</t></is></c></row>'
    content = workbook_with_rows([*(b'<row><c r="XFD%d"/></row>' % number for number in range(2, 50_000)), row])
    assert json.loads(dry_run(tmp_path, content, expect=0).stdout)["text"] == "Slow"


def test_a_json_document_is_not_held_whole(tmp_path):
    """One emoji makes Python keep four bytes a character, so this would take 800 MB as text and values."""
    item = '{"text": "Slow", "reply": "😡%s"},' % ("a" * MIB)
    content = gzip.compress(b'{"data": [') + gzip.compress(item.encode()) * 100 + gzip.compress(b'{"text": "a"}]}')
    assert len(dry_run(tmp_path, content, expect=0).stdout.splitlines()) == 101


def test_a_file_past_the_largest_size_is_not_read(tmp_path):
    with (path := tmp_path / "sparse.csv").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    assert "limit of 8,192 MiB" in capped("import", "wallet", path, "--dry-run", expect=2).stderr


def test_a_labelled_file_has_the_same_limit_on_a_line(tmp_path):
    (path := tmp_path / "labelled.jsonl").write_bytes(gzipped(b"", b"a", 60))
    (features := tmp_path / "features.yaml").write_text("- {name: login, definition: signing in}")
    assert "line 1 is longer than the limit" in capped("evaluate", path, "--features", features, expect=2).stderr


@pytest.mark.parametrize(
    ("repeated", "count", "limit"),
    [(b" " * 1023 + b"\n", 65, "64 MiB"), (b"\n", 1, "200,000 lines")],
    ids=["size", "lines"],
)
def test_a_labelled_file_has_limits_of_its_own(tmp_path, repeated, count, limit):
    (path := tmp_path / "labelled.jsonl.gz").write_bytes(gzipped(b'{"text": "a", "complaints": []}\n', repeated, count))
    with pytest.raises(BadInputError, match=f"the limit of {limit}"):
        read_labelled(path, None, [])
