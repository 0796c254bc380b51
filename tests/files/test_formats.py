"""However a file was saved, it gives the same records."""

import csv
import gzip
import json
import subprocess
import sys
import unicodedata
from datetime import date, datetime

import openpyxl
import pytest

from models.errors import BadInputError
from producers.files.reading import ReadOptions, open_reviews
from tests.files.samples import (
    NAMES,
    RECORDS,
    ROWS,
    as_csv,
    as_parquet,
    as_workbook,
    outline,
    records_in,
    reviews_in,
    saved_workbook,
)

TABLE = [NAMES, *ROWS]
CSV = as_csv(TABLE)
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
TITLES = [["Reviews"], [], ["Date", "2025-05-01"], ["Exported by", "the support team"], []]
TYPED_ROWS = [[row[0], datetime.fromisoformat(row[1]).replace(tzinfo=None), *row[2:]] for row in ROWS]

SAVED = {
    "csv": CSV,
    "byte-order mark": CSV.encode("utf-8-sig"),
    "utf-16": CSV.encode("utf-16"),
    "utf-16 with no mark": CSV.encode("utf-16-le"),
    "old mac line ends": CSV.replace("\r\n", "\n").replace("\n", "\r"),
    "separate accents": unicodedata.normalize("NFD", CSV),
    "tabs": as_csv(TABLE, delimiter="\t"),
    "semicolons named in a first line": "sep=;\n" + as_csv(TABLE, delimiter=";"),
    "all quoted, with spaces": as_csv(TABLE, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "titles": as_csv(TITLES + TABLE),
    "empty rows": as_csv([NAMES, [], ROWS[0], ["  "], *ROWS[1:], [""] * 5]),
    "other names": as_csv([["Review ID ", "DATE (UTC)", "Stars", "Body", "app_version"], *ROWS]),
    "index column": as_csv([["", *NAMES], *([at, *row] for at, row in enumerate(ROWS))]),
    "rows end in a separator": as_csv([NAMES, *([*row, ""] for row in ROWS)]),
    "header ends in a separator": as_csv([[*NAMES, ""], *ROWS]),
    "two files joined": as_csv([NAMES, *ROWS[:2], NAMES, *ROWS[2:]]),
    "gzipped csv": gzip.compress(CSV.encode()),
    "json lines": LINES,
    "json lines in utf-16": LINES.encode("utf-16"),
    "gzipped json lines": gzip.compress(LINES.encode()),
    "json": json.dumps(RECORDS),
    "indented json": json.dumps(RECORDS, indent=2),
    "json with a record a line": "[\n" + ",\n".join(map(json.dumps, RECORDS)) + "\n]",
    "wrapped json": json.dumps({"data": RECORDS, "nextPaginationToken": None}),
    "wrapped json with a record a line": '{"data": [' + ",\n".join(map(json.dumps, RECORDS)) + "]}",
    "twice wrapped json": json.dumps({"reviews": {"list": RECORDS}}, indent=1),
    "jq's output": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "pandas' json": json.dumps({name: dict(enumerate(row[name] for row in RECORDS)) for name in NAMES}),
    "workbook": as_workbook([NAMES, *TYPED_ROWS]),
    "workbook with notes and titles": as_workbook([["Comments"], ["None yet"]], [*TITLES, NAMES, [], *TYPED_ROWS]),
    "workbook with a sheet a month": as_workbook([NAMES, *TYPED_ROWS[:3]], [NAMES, *TYPED_ROWS[3:]]),
    "parquet": as_parquet(RECORDS),
    "gzipped parquet": gzip.compress(as_parquet(RECORDS)),
}


@pytest.mark.parametrize("form", SAVED)
def test_gives_the_clean_records(form):
    assert records_in(SAVED[form], timed=True) == RECORDS


@pytest.mark.parametrize("form", ["gzipped csv", "workbook", "parquet"])
def test_reads_standard_input(form):
    script = (
        "from pathlib import Path; from producers.files.reading import *\n"
        "with open_reviews(Path('-'), ReadOptions()) as file: print(*(review.id for review in file))"
    )
    done = subprocess.run([sys.executable, "-c", script], input=SAVED[form], capture_output=True, check=True)
    assert done.stdout.decode().split() == [record["id"] for record in RECORDS]


def test_a_code_page_is_named_and_never_guessed():
    saved = CSV.encode("cp1252")
    first, second, *_ = outline(saved)
    assert first == "Crashes, again"
    assert second.startswith("line 3:")
    assert "--encoding cp1252" in second
    assert records_in(saved, encoding="cp1252") == RECORDS


def test_json_as_scripts_write_it():
    lines = '{"text": "cut \\ud83d", "rating": NaN, "version": 1.10}\n{"text": null, "rating": 4.0, "id": 7}\n'
    first, second = reviews_in(lines)
    assert (first.text, first.rating, first.version) == ("cut \ufffd", None, "1.10")
    assert (second.text, second.rating, second.id) == ("", 4, "7")


def test_a_key_may_first_appear_on_a_late_line():
    last = reviews_in('{"text": "Fine"}\n' * 3000 + '{"text": "Late", "appVersion": "3.1", "title": "Hm"}')[-1]
    assert (last.text, last.version) == ("Hm\nLate", "3.1")


def test_workbook_cells_read_as_they_are_shown():
    book = openpyxl.Workbook()
    sheet = book.active
    for row in [["text", "version", "date"], [10, 1.1, date(2025, 3, 4)], ["a_x000D_\nb", 2, None], ["#NAME?"]]:
        sheet.append(row)
    sheet["B2"].number_format = "0.00"
    saved = saved_workbook(book)
    assert outline(saved) == ["10", "a\nb", "row 4: text: holds the spreadsheet error #NAME?"]
    sheet.delete_rows(4)
    first, second = reviews_in(saved_workbook(book))
    assert (first.version, first.date_only, second.version) == ("1.10", True, "2")


def workbook_of(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved_workbook(book)


@pytest.mark.parametrize("added", ["Notes", "Version"])
def test_no_sheet_of_reviews_is_passed_over_in_silence(added):
    day = date(2025, 3, 24)
    saved = workbook_of(
        Jan=[["Review", "Date", "Stars"], ["one", day, 1]],
        Feb=[[added, "Review", "Date", "Stars"], ["2", "two", day, 1]],
        Totals=[["Date", "Count"], [day, 3]],
        Android=[["content", "at"], ["three", day]],
    )
    one, two, refused = outline(saved)
    assert {one, two} == {"one", "two"}
    assert refused.startswith("row 1 of sheet 'Android': heads a table with other columns")


def test_a_working_copy_of_a_sheet_doubles_nothing():
    day = date(2025, 3, 24)
    raw = [["Review", "Date"], ["one", day], ["one", day], ["two", day]]
    work = [["Review", "Date", "Stars"], ["one", day, 1], ["one", day, 2]]
    found = [(each.text, each.rating) for each in reviews_in(workbook_of(Raw=raw, Work=work))]
    assert found == [("one", 1), ("one", 2), ("two", None)]


def test_another_stores_sheet_is_not_taken_for_this_ones():
    day = date(2025, 3, 24)
    play = [["content", "at", "score", "thumbsUpCount"], ["one", day, 1, 0]]
    one, refused = outline(workbook_of(Play=play, Apple=[["content", "at", "isEdited"], ["two", day, False]]))
    assert (one, "sheet 'Apple'" in refused) == ("one", True)


def test_a_sheet_of_text_dates_may_lie_beside_one_of_real_dates():
    march, april = ([["text", "date"], ["Slow", each]] for each in ("24/03/2025", date(2025, 4, 3)))
    assert [each.created_at.month for each in reviews_in(workbook_of(March=march, April=april))] == [3, 4]


@pytest.mark.parametrize("spoilt", ["#REF!", date(2001, 5, 2), 1234567890123456789])
def test_an_id_or_version_that_excel_has_spoilt_is_left_out(spoilt):
    rows = [["text", "id", "version"], ["one", spoilt, spoilt], ["two", 999_999_999_999_999, "5.2.1"]]
    found = [(each.id, each.version) for each in reviews_in(workbook_of(Reviews=rows))]
    assert found == [(None, None), ("999999999999999", "5.2.1")]


@pytest.mark.parametrize("order", [1, -1])
def test_dates_that_a_spreadsheet_half_converted_are_refused(order):
    dates = [*[date(2025, 4, 3)] * 1100, *["13/03/2025"] * 1100][::order]
    rows = [["text", "date"], *(["Slow", each] for each in dates)]
    with pytest.raises(BadInputError, match="swapped their days and months"):
        reviews_in(workbook_of(Reviews=rows))
    assert len(reviews_in(workbook_of(Reviews=[*rows, ["Slow", date(2025, 4, 13)]]))) == len(rows)


def test_parquet_from_pandas():
    table = {"content": ["a", None], "score": [float("nan"), 3.0], "at": [date(2025, 3, 4)] * 2}
    found = [(review.text, review.rating, review.date_only) for review in reviews_in(as_parquet(table))]
    assert found == [("a", None, True), ("", 3, True)]


def test_progress_rises_from_nothing_to_all(tmp_path):
    path = tmp_path / "many.csv.gz"
    path.write_bytes(gzip.compress(as_csv([NAMES, *ROWS * 2000]).encode()))
    with open_reviews(path, ReadOptions()) as reviews:
        seen = [reviews.fraction_read(), *(reviews.fraction_read() for _ in reviews), reviews.fraction_read()]
    assert seen == sorted(seen)
    assert (seen[0], seen[-1]) == (0, 1)
    assert 0.3 < seen[len(seen) // 2] < 0.7
