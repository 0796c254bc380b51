"""Synthetic input that is read correctly, for the fuzzers to start from."""

import io
import json
import re
import zipfile
from datetime import UTC, date, datetime, time
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from tests.files.samples import NAMES, as_workbook
from tests.files.test_formats import TYPED_ROWS

NAMESPACE = b'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
SHEET_PART = "xl/worksheets/sheet1.xml"
_WORKBOOK = zipfile.ZipFile(io.BytesIO(as_workbook([NAMES, *TYPED_ROWS[:2]])))
PARTS = {name: _WORKBOOK.read(name) for name in _WORKBOOK.namelist()}
SHEET = PARTS[SHEET_PART]


def workbook_with(parts):
    """Each part is given as blocks of bytes."""
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, blocks in ({name: [content] for name, content in PARTS.items()} | parts).items():
            with archive.open(name, "w") as part:
                part.writelines(blocks)
    return saved.getvalue()


def workbook_with_texts(blocks, rows=()):
    """The shared texts, which a workbook's cells refer to by number."""
    kind = b"application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    listed = b'<Override PartName="/xl/texts.xml" ContentType="%s"/></Types>' % kind
    manifest = re.sub(rb"<Override[^>]*sharedStrings[^>]*>", b"", PARTS["[Content_Types].xml"])
    texts = [b"<sst %s>" % NAMESPACE, *blocks, b"</sst>"]
    parts = {"[Content_Types].xml": [manifest.replace(b"</Types>", listed)], "xl/texts.xml": texts}
    return workbook_with_rows(rows, parts=parts)


def workbook_with_rows(blocks, prologue=b"", parts=None):
    """Under the header `text`."""
    header = b'<dimension ref="A1"/><sheetData><row><c t="inlineStr"><is><t>text</t></is></c></row>'
    sheet = [prologue, b"<worksheet %s>" % NAMESPACE, header, *blocks, b"</sheetData></worksheet>"]
    return workbook_with({SHEET_PART: sheet} | (parts or {}))


def _parquet(**columns):
    pl.DataFrame(columns).write_parquet(saved := io.BytesIO(), compression="uncompressed", statistics=False)
    return saved.getvalue()


def _parquet_by_arrow(**columns):
    pq.write_table(pa.table(columns), saved := io.BytesIO(), store_schema=False)
    return saved.getvalue()


PARQUET = [
    _parquet_by_arrow(text=["Slow", None], score=[1, 2]),
    _parquet(text=["Slow", "Slow", None], at=[datetime(2025, 3, 4, 8, tzinfo=UTC)] * 3, score=[1.0, 2.0, None]),
    _parquet(text=[b"Slow"], date=[date(2025, 3, 4)], time=[time(8)], version=[Decimal("1.10")], id=[[1]]),
]
DATES = [
    *("2025-03-24T21:05:00.123+02:00", "20250324", "20250324T2105", "2025年3月24日", "24.03.2025", "3/24/25 9:05 PM"),
    *("March 24, 2025 at 9:05 p.m. EST", "Mon Mar 24 21:05:00 GMT+0100 (CET) 2025", "1742850300000", "45740,5"),
]
CELLS = [
    "Slow|Rated 4 stars out of five stars|NA|1.10|https://example.com/?reviewId=a%3Ab|true|2025-03-24|21:05",
    "Slow|★★★★☆|7|null||false|24/03/2025 00:00:00|2025-03-24 21:05",
]
RECORDS = [
    '{"text": "a\\u0000\\ud83d", "title": "e\\u0301", "created_at": "2025-03-24", "updated_at": "2025-W13-1T08+14:00"}',
    '{"text": null, "id": 1e5, "rating": "4.0", "created_at": "2025-03-24T08:00Z", "date_only": true, "country": [1]}',
]
FEATURES = """features:
  - &first {name: login, definition: "signing\\tin", runbook: "https://example.com/a"}
  - {<<: *first, name: pay, was: checkout}
"""
CONFIG = """apps:
  - name: wallet
    features: ./features.yaml
    scorer: {name: reference, model: ~/m, template: "It is {name}: {definition}"}
    false_pages_per_month: 0.5
    sources:
      - {type: apple-feed, app: id1, storefronts: us gb, base_url: "http://[::1]:9/"}
      - {type: google-play-api, app: a.b, key: {file: ~/key}, every_minutes: 5}
    channels: [a, {channel: b, features: [login], severities: [page]}]
channels:
  - {name: a, type: webhook, url: "http://127.0.0.1:9/", secret: {env: A}}
  - {name: b, type: alertmanager, urls: [{env: B}], labels: {team: x}}
"""
APP_IDS = [
    *("com.example.wallet", "https://play.google.com/store/apps/details?hl=en&id=com.example.wallet#a", "1000001"),
    *("https://apps.apple.com/us/app/wallet/id1000000001?l=en", "store.steampowered.com/app/1000001/Wallet/"),
]

STORE_URL = "http://127.0.0.1:9"
_WHEN = "2025-03-24T21:05:00-07:00"
_COMMENT = {"text": "Slow\tVery", "lastModified": {"seconds": "1742850300"}, "starRating": 1}
_ATTRIBUTES = {"body": "Slow", "createdDate": _WHEN, "rating": 1}
_ENTRY = {"id": {"label": "1"}, "content": {"label": "Slow"}, "im:rating": {"label": "1"}, "updated": {"label": _WHEN}}
_PLAY_PAGE = [[["a", None, 1, None, "Slow", [1742850300, 0]]], [None, "next"]]
ANSWERS = [
    ")]}'" + json.dumps([["wrb.fr", "oCPfdb", json.dumps(_PLAY_PAGE)]]),
    *map(
        json.dumps,
        [
            {"reviews": [{"comments": [{"userComment": _COMMENT}]}], "tokenPagination": {"nextPageToken": "next"}},
            {"data": [{"id": "1", "attributes": _ATTRIBUTES}], "links": {"next": f"{STORE_URL}/v1?cursor=a"}},
            {"feed": {"entry": [_ENTRY], "link": [{"attributes": {"rel": "last", "href": "page=2"}}]}},
            {"response": {"reviews": [{"review": "Slow", "timestamp_created": 1742850300}], "cursor": "next"}},
        ],
    ),
]
