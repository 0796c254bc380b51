"""Real exports, read with no options, against a plain reading that is told each file's layout."""

import csv
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import openpyxl
import polars as pl
import pytest

from producers.files.reading import ReadOptions, open_reviews

DATA = Path(__file__).parents[3] / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="the real exports in ../shared/data are absent")


class Layout(NamedTuple):
    text: str
    stars: str
    time: str | None
    version: str | None = None
    id: str | None = None
    title: str | None = None
    spelling: str = "%Y-%m-%d %H:%M:%S"
    encoding: str = "utf-8-sig"
    source: str | None = None


SCRAPER = Layout("content", "score", "at", "reviewCreatedVersion", "reviewId", source="google-play")
CONSOLE = Layout(
    *("Review Text", "Star Rating", "Review Submit Date and Time", "App Version Name"),
    title="Review Title",
    spelling="%Y-%m-%dT%H:%M:%SZ",
    encoding="utf-16",
    source="google-play",
)
LAYOUTS = {
    "app_store_scraper_indexed.csv": Layout("review", "rating", "date", title="title", source="app-store"),
    "google_play_scraper_excel.xlsx": SCRAPER,
    "google_play_scraper_full.csv": SCRAPER,
    "google_play_scraper_korean.csv": SCRAPER,
    "google_play_scraper_no_id.csv": SCRAPER._replace(id=None),
    "kaggle_threads_dayfirst.csv": Layout("review_description", "rating", "review_date", spelling="%d-%m-%Y %H:%M"),
    "no_date_bom.csv": Layout("Review", "Rating", None),
    "play_console_export_utf16.csv": CONSOLE,
    "snake_case.parquet": Layout(
        "review_text", "rating", "review_time", "review_created_version", "review_id", source="google-play"
    ),
    "us_dates_monthfirst.csv": Layout(
        "review_text", "rating", "review_date", id="review_id", spelling="%m/%d/%Y %H:%M"
    ),
    "web_scrape_long_dates.csv": Layout("reviews", "ratings", "date", spelling="%B %d, %Y"),
}


def plain_rows(path, encoding):
    if path.suffix == ".parquet":
        return pl.read_parquet(path).to_dicts()
    if path.suffix == ".xlsx":
        names, *rows = openpyxl.load_workbook(path).active.values
        return [dict(zip(names, row, strict=True)) for row in rows]
    with path.open(encoding=encoding) as file:
        return list(csv.DictReader(file))


def expected(row, layout):
    text = "\n".join(filter(None, ((row.get(name) or "").strip() for name in (layout.title, layout.text))))
    stars = next(int(letter) for letter in str(row[layout.stars]) if letter.isdigit())
    time = layout.time and datetime.strptime(str(row[layout.time]), layout.spelling).replace(tzinfo=UTC)
    return text, stars, time, row.get(layout.version) or None, row.get(layout.id)


def test_every_export_has_a_layout_here():
    assert {path.name for path in (DATA / "exports").iterdir()} == set(LAYOUTS)


@pytest.mark.parametrize("name", LAYOUTS)
def test_export(name):
    path, layout = DATA / "exports" / name, LAYOUTS[name]
    with open_reviews(path, ReadOptions(timed=layout.time is not None)) as file:
        reviews = list(file)
    found = [(review.text, review.rating, review.created_at, review.version, review.id) for review in reviews]
    assert found == [expected(row, layout) for row in plain_rows(path, layout.encoding)]
    assert file.source == layout.source
    assert {review.date_only for review in reviews} == {"%H" not in layout.spelling}


@pytest.mark.parametrize("name", ["a5-play-console-2018.csv", "a5-play-console-current.csv"])
def test_play_console_ids_come_from_the_link(name):
    path = DATA / "responses" / name
    with open_reviews(path, ReadOptions()) as file:
        for review, row in zip(file, plain_rows(path, CONSOLE.encoding), strict=True):
            assert (review.text, review.rating, review.created_at, review.version) == expected(row, CONSOLE)[:4]
            link = row["Review Link"].replace("reviewId=", "reviewid=")
            assert review.id == (link.partition("reviewid=")[2].partition("&")[0] or None)
            assert review.updated_at == datetime.fromisoformat(row["Review Last Update Date and Time"])
