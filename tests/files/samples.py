"""Synthetic reviews, and short ways to save and read them."""

import csv
import io
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import openpyxl
import polars as pl

from models.records import Review
from producers.files.reading import ReadOptions, Refusal, open_reviews
from producers.records import record_of

RECORDS = [
    {"id": "a1", "created_at": "2025-03-04T08:30:00+00:00", "rating": 1, "text": "Crashes, again", "version": "1.10"},
    {"id": "a2", "created_at": "2025-03-14T21:05:00+00:00", "rating": 2, "text": 'Says "no"\nthen; é', "version": None},
    {"id": "007", "created_at": "2025-03-24T00:00:00+00:00", "rating": 5, "text": "NA", "version": "2.0"},
    {"id": "a4", "created_at": "2025-04-01T12:00:00+00:00", "rating": 4, "text": "", "version": "2.0"},
    {"id": "a5", "created_at": "2025-04-02T12:00:00+00:00", "rating": None, "text": "123", "version": "2.0"},
]
NAMES = list(RECORDS[0])
ROWS = [list(record.values()) for record in RECORDS]


def as_csv(rows: Iterable[Sequence[Any]], **dialect: Any) -> str:
    saved = io.StringIO()
    csv.writer(saved, **dialect).writerows(rows)
    return saved.getvalue()


def as_workbook(*sheets: Iterable[Sequence[Any]]) -> bytes:
    book = openpyxl.Workbook(write_only=True)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    return saved_workbook(book)


def saved_workbook(book: openpyxl.Workbook) -> bytes:
    saved = io.BytesIO()
    book.save(saved)
    return saved.getvalue()


def as_parquet(table: Any) -> bytes:
    saved = io.BytesIO()
    pl.DataFrame(table).write_parquet(saved)
    return saved.getvalue()


def read(content: str | bytes, **options: Any) -> list[Review | Refusal]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "export")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with open_reviews(path, ReadOptions(**{"timed": False} | options)) as reviews:
            return list(reviews)


def reviews_in(content: str | bytes, **options: Any) -> list[Review]:
    items = read(content, **options)
    assert [item for item in items if isinstance(item, Refusal)] == []
    return [item for item in items if isinstance(item, Review)]


def records_in(content: str | bytes, **options: Any) -> list[dict[str, Any]]:
    return [record_of(review) for review in reviews_in(content, **options)]


def outline(content: str | bytes, **options: Any) -> list[str]:
    """Each review's text, or the refusal in its place."""
    items = read(content, **options)
    return [item.text if isinstance(item, Review) else f"{item.place}: {item.cause}" for item in items]
