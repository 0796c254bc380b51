"""The parsers that were written here, each as a function of bytes. Any exception that leaves one is a bug."""

import json
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import httpx

from gripewatch.cli.incidents import _duration
from gripewatch.operations.config import read_config
from models.errors import BadInputError, FieldError
from models.features import load_features
from models.records import Review, SourceName
from models.source_config import SourceConfig
from producers.files.cells import clean_cells
from producers.files.columns import Header, find_columns
from producers.files.dates import DateReader
from producers.http import retry_after
from producers.records import record_of, review_from
from producers.search_terms import search_terms, text_terms
from producers.stores.app_ids import app_id_in
from producers.stores.client import StoreClient
from producers.stores.errors import StoreError
from producers.stores.registry import STORES
from tests.files.samples import RECORDS, read
from tests.files.test_formats import SAVED
from tests.limits import seeds


class Target(NamedTuple):
    run: Callable[[bytes], None]
    seeds: Sequence[bytes]


TARGETS: dict[str, Target] = {}


def seeded_with(*examples):
    def register(run):
        TARGETS[run.__name__] = Target(run, [each.encode() if isinstance(each, str) else each for each in examples])
        return run

    return register


def _text(data):
    return data.decode(errors="surrogateescape")


def _check(review):
    """It can be stored, and its printed form is read as the same review."""
    record = record_of(review)
    assert b"\\u0000" not in json.dumps(record, ensure_ascii=False).encode().replace(b"\\\\", b"")
    again = review_from(record, timed=False)
    assert (again.id, again.rating, again.created_at) == (review.id, review.rating, review.created_at)


def _read_file(data, **options):
    with suppress(BadInputError):
        for item in read(data, **options):
            if isinstance(item, Review):
                _check(item)


@seeded_with(*(saved for form, saved in SAVED.items() if "workbook" not in form and "parquet" not in form))
def text_files(data):
    _read_file(data)


@seeded_with(seeds.SHEET)
def workbooks(data):
    """The sheet's own XML, since a change to the archive's bytes only fails its checksum."""
    _read_file(seeds.workbook_with({seeds.SHEET_PART: [data]}))


@seeded_with(*seeds.PARQUET)
def parquet_files(data):
    _read_file(data)


@seeded_with("cp1252", "utf-16", "shift_jis", "idna", "unicode_escape", "hex")
def encodings(data):
    _read_file("text,date\ncafé \\x,2025-03-24\n", encoding=_text(data))


@seeded_with(*seeds.DATES)
def dates(data):
    _read_cells({"text": "", "created_at": _text(data)})


@seeded_with(*seeds.CELLS)
def cells(data):
    names = ("text", "rating", "id", "version", "link", "date_only", "created_at", "time_of_day")
    _read_cells(dict(zip(names, _text(data).split("|"), strict=False)))


def _read_cells(fields):
    value = fields.get("created_at")
    with suppress(FieldError):
        clean_cells(fields, DateReader(lambda: iter([("line 2", "created_at", value)]), str, day_first=True))
        _check(review_from(fields, timed=False))


@seeded_with("Body|Review ID|Review Date (UTC)|Stars|Body|Unnamed: 0", "Avis|id|text|date|time|isEdited|Avis")
def columns(data):
    given, *names = _text(data).split("|")
    header = Header(names, find_columns(names, {"title": given}))
    assert len(set(header.positions.values())) == len(header.positions)
    assert (len(header.signature), header.source in (None, *SourceName)) == (12, True)


@seeded_with(*map(json.dumps, RECORDS), *seeds.RECORDS)
def records(data):
    try:
        fields = json.loads(data)
    except ValueError, RecursionError:
        return
    if isinstance(fields, dict):
        with suppress(FieldError):
            _check(review_from(fields, timed=True))


@seeded_with(seeds.CONFIG, seeds.FEATURES)
def yaml_files(data):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "features.yaml").write_text(seeds.FEATURES)
        (path := Path(folder, "config.yaml")).write_bytes(data)
        with suppress(BadInputError):
            loaded = (read_config if b"apps" in data else load_features)(path)
            repr(loaded).encode()


@seeded_with("30m", "4 h", "999999d", "Wed, 21 Oct 2026 07:28:00 GMT", "120")
def durations(data):
    with suppress(BadInputError):
        assert _duration(_text(data)) >= timedelta()
    wait = retry_after(httpx.Response(429, headers=[(b"Retry-After", data)]))
    assert wait is None or timedelta() <= wait <= timedelta(days=1)


@seeded_with("Crashes, café 😡 $5", "ログインできない 로그인", "والتطبيق İstanbul ﬁne")
def searches(data):
    text = data.decode(errors="replace")
    assert search_terms(text) <= text_terms(text), "a review is found by its own words"


@seeded_with(*seeds.APP_IDS)
def store_ids(data):
    for source in (SourceName.GOOGLE_PLAY, SourceName.APP_STORE, SourceName.STEAM):
        try:
            found = app_id_in(_text(data), source)
        except ValueError:
            continue
        assert found.replace(".", "").replace("_", "").encode().isalnum(), "it goes into a URL as it is"


@seeded_with(*seeds.ANSWERS)
def store_answers(data):
    transport = httpx.MockTransport(lambda _: httpx.Response(200, content=data))
    with httpx.Client(transport=transport, trust_env=False) as http:
        for kind in STORES.values():
            store = kind(SourceConfig(type=kind.type, app="1", base_url=seeds.STORE_URL), "us")
            store._access_token, store._token = "signed in", str
            with suppress(StoreError):
                page = store.page(StoreClient(http), None)
                for review in page.reviews:
                    _check(review)
                if page.next_token:
                    store.page(StoreClient(http), page.next_token)
