"""A bad row costs only itself. A bad file is named, with the cause."""

import gzip
import io
import zipfile

import pytest

from models.errors import BadInputError
from producers.files import limits
from producers.files.reading import ReadOptions, open_reviews
from tests.files.samples import NAMES, RECORDS, ROWS, as_parquet, as_workbook, outline, read


def zipped(members):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return saved.getvalue()


@pytest.mark.parametrize("later", ["Fine", '"Fine, thanks"', '"Two\nlines"', 'Small at 5"'])
def test_an_unclosed_quote_swallows_no_neighbour(later):
    found = outline(f'date,text\n2025-03-01,First\n2025-03-02,"Broken\n2025-03-03,Third\n2025-03-04,{later}\n')
    assert found[1].startswith("line 3: has a quote that is never closed")
    assert [found[0], *found[2:]] == ["First", "Third", later.strip('"') if later[0] == '"' else later]


def test_quotes_that_are_only_punctuation():
    assert outline('stars\ttext\n1\t"Free" they said\n2\tOn a 5" screen\n') == ['"Free" they said', 'On a 5" screen']


def test_csv_faults_name_the_line_that_an_editor_shows():
    lines = ["Report", "date,text,version", '2025-03-01,"a', 'b",1', "", "2025-03-02,slow, buggy,", "2025-03-03,cut"]
    assert outline("\n".join([*lines, ",no date,1", "2025-03-05,last,1"]), timed=True) == [
        "a\nb",
        "line 6: has 4 fields where 3 are expected; text with ',' needs quotes",
        "line 7: has 2 fields where 3 are expected; text with a line break needs quotes",
        "line 8: date: is missing; a review needs a time to be counted",
        "last",
    ]


def test_a_row_of_units_is_no_review():
    assert outline("text,stars,weight\n,,kg\nFine,5,1\n")[0].startswith("line 2: is no review")


def test_json_lines_faults():
    lines = ['{"text": "cut', '{"text": "a"}', "", "[1]", '{"comment": "b"}', "[" * 100_000, '{"text": 5}']
    assert outline("\n".join([*lines, '{"text": "c"}'])) == [
        "line 1: is not valid JSON: Unterminated string starting at column 10",
        "a",
        "line 4: must be a JSON object",
        "line 5: text: is missing",
        "line 6: is nested deeper than the limit of some 20,000 levels",
        "line 7: text: must be a string, not 5",
        "c",
    ]


def test_json_items_are_counted_from_one():
    assert outline('[{"text": "a"}, null]') == ["a", "item 2: must be a JSON object"]


def test_a_long_review_is_read_and_an_endless_one_refused():
    first, second = outline(f"id,text\n1,{'a' * 200_000}\n2,{'a' * 300_000}\n")
    assert (len(first), second) == (200_000, "line 3: text: is longer than the limit of 250,000 characters")


BAD_FILES = {
    "is empty": b"",
    "gzip file that is damaged": gzip.compress(b'{"text": "a"}\n' * 100)[:-10],
    "workbook that is damaged": as_workbook([NAMES, *ROWS])[:-40],
    "Parquet file that is damaged": as_parquet(RECORDS)[:-40],
    "zip archive but no Excel workbook": zipped({"reviews.csv": "text\nSlow\n"}),
    "save it as plain .xlsx": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "is not CSV, Excel": b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR",
    "line 2 is not valid JSON": b'[\n{"text": "a"},\n]',
    "nested deeper": b"[" * 100_000,
    "line 2 is longer than the limit": b"text\n" + b"a" * (limits.MAX_LINE_LENGTH + 1),
    "limit of 16,384 columns": b"text" + b",a" * 20_000,
    "too many quotes": b"id,text\n" + b'a","\n' * 20_000,
    "is cut short": "text\nSlow\n".encode("utf-16")[:-1],
    "200 times its size": gzip.compress(bytes(limits.MIB)) * 10_000,
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_file_is_named_with_the_cause(message):
    with pytest.raises(BadInputError, match=f"export: .*{message}"):
        read(BAD_FILES[message])


@pytest.mark.parametrize(
    ("limit", "content"),
    [
        ("MAX_FILE_BYTES", b"text\n" + b"Slow\n" * 5),
        ("MAX_WORKBOOK_BYTES", as_workbook([NAMES, *ROWS])),
        ("MAX_SHEET_ROWS", as_workbook([NAMES, *ROWS])),
        ("MAX_PARQUET_ROWS", as_parquet(RECORDS)),
        ("PACKING_RATIO_APPLIES_FROM", zipped({"[Content_Types].xml": bytes(limits.MIB)})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_limit_holds(monkeypatch, limit, content):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(BadInputError, match="more than the limit"):
        read(content)


@pytest.mark.parametrize(("name", "cause"), [("absent.csv", "No such file"), (".", "Is a directory")])
def test_a_path_that_cannot_be_read(tmp_path, name, cause):
    with pytest.raises(BadInputError, match=cause), open_reviews(tmp_path / name, ReadOptions()):
        pass


def test_an_unknown_encoding():
    with pytest.raises(BadInputError, match="--encoding ansii is not a known encoding"):
        read("text\nSlow\n", encoding="ansii")
