"""Searching, counting and exporting reviews, through the API."""

import csv
import io
import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import delete, select

from gripewatch.demo.reviews import CRASH_COMPLAINTS, complaint, ordinary_history
from gripewatch.operations.corrections import correct
from models.tables.apps import LabelSet
from models.tables.browsing import SearchEntry
from models.tables.reviews import StoredReview
from producers.search_terms import search_terms, text_terms
from tests.pipeline import ago, configure, push, rows, run, score_all
from tests.running import TOKEN
from tests.web.client import client
from workers.counting import count


@pytest.fixture
def api(database):
    configure()
    with client(TOKEN) as calls:
        yield lambda path, **query: calls.get(f"/api/v1/apps/wallet/{path}", params=query)


def settle():
    score_all()
    for label_set_id in rows(select(LabelSet.id)):
        count(label_set_id)


def every_page(api, path="reviews", **query):
    found = []
    while True:
        page = api(path, **query).raise_for_status().json()
        found += page[path]
        if page["next_cursor"] is None:
            return found
        query["cursor"] = page["next_cursor"]


@pytest.mark.parametrize(
    ("text", "found_by", "missed_by"),
    [
        ("It CRASHES. Logo's ugly", ["crash", "ugly crashes", "logo"], ["log", "rash", "crash login"]),
        ("L'application est très lente", ["application", "TRES", "très"], ["lent vite"]),
        ("Straße, İSTANBUL, ＡＢＣ", ["strasse", "istanbul", "abc"], ["ab"]),
        ("iPhoneでログインできません", ["ログイン", "iphone", "ﾛｸﾞｲﾝ"], ["ログアウト"]),
        ("更新后一直闪退", ["闪退", "退"], ["退闪"]),
        ("로그인이 안 돼요", ["로그인"], ["로그아웃"]),
        ("التَّطبيق لا يعمل", ["تطبيق", "التطبيق"], ["تحديث"]),
        ("ऐप नहीं खुलता", ["खुलता"], ["खिलता"]),
        ("แอปเปิดไม่ได้", ["เปิด"], ["ปิดแอป"]),
        ("Приложение вылетает 👎🏽❤️", ["ВЫЛЕТ", "👎", "❤"], ["👍"]),
    ],
)
def test_words_are_found_in_any_script(text, found_by, missed_by):
    assert [each for each in found_by + missed_by if search_terms(each) <= text_terms(text)] == found_by


@given(st.text())
def test_a_review_is_found_by_its_own_text(text):
    assert search_terms(text) <= text_terms(text)


def test_every_filter_and_page_agrees_with_a_plain_scan(api):
    chance = random.Random(0)
    history = ordinary_history(chance, ago(), days=21, per_day=8) + ordinary_history(chance, ago(days=3), 1, 330)
    push([each | {"created_at": each["created_at"][:13] + ":00:00Z"} for each in history])  # many share a time
    configure("another")
    push(history[:50], "another")
    score_all()
    configure()
    settle()
    everything = every_page(api, limit=200)
    assert len(everything) == len(history)
    assert everything == sorted(everything, key=lambda each: (each["written_at"], each["id"]), reverse=True)
    days = st.integers(0, 22).map(lambda age: ago(days=age).date().isoformat())
    passes = {
        "q": lambda review, q: all(word in review["text"].lower() for word in q.split()),
        "feature": lambda review, name: any(name in (c["feature"], "(all complaints)") for c in review["complaints"]),
        "stars": lambda review, stars: review["rating"] in stars,
        "version": lambda review, version: review["version"] == version,
        "language": lambda review, language: review["language"] == language,
        "source": lambda review, source: review["source"] == source,
        "since": lambda review, since: review["written_at"][:10] >= since,
        "until": lambda review, until: review["written_at"][:10] <= until,
    }
    filters = {
        "q": st.sampled_from(["please", "crash", "fingerprint handy", "absent"]),
        "feature": st.sampled_from(["login", "cards", "(all complaints)"]),
        "stars": st.lists(st.integers(1, 5), min_size=1, max_size=4),
        "version": st.sampled_from(["4.1.0", "4.0.2"]),
        "language": st.sampled_from(["en", "fr"]),
        "source": st.sampled_from(["pushed", "steam"]),
        "since": days,
        "until": days,
    }

    @settings(max_examples=60)
    @given(st.data(), st.lists(st.sampled_from(list(filters)), max_size=3), st.sampled_from([17, 200]))
    def check(data, names, limit):
        query = {name: data.draw(filters[name]) for name in names}
        wanted = [each for each in everything if all(passes[name](each, value) for name, value in query.items())]
        assert every_page(api, limit=limit, **query) == wanted

    check()
    totals = Counter(each["feature"] for review in everything for each in review["complaints"])
    totals["(all complaints)"] = sum(bool(review["complaints"]) for review in everything)
    for days in 28, 36500:
        trends = api("features", days=days).json()
        assert Counter({each["feature"]: sum(each["trend"]) for each in trends["features"]}) == totals
        assert (trends["reviews"], trends["counting"]) == (len(history), False)
    assert all(each["complaints_per_day"] is not None for each in trends["features"])


def test_an_edit_is_searched_by_its_new_text_and_its_complaint_keeps_its_date(api):
    first = {"id": "1", "rating": 1, "text": "Keeps crashing, alpha.", "created_at": "2024-01-05T10:00:00Z"}
    push([first])
    settle()
    push([first | {"text": "Keeps crashing, omega.", "updated_at": "2024-03-05T10:00:00Z"}])
    settle()

    def found(**query):
        return len(every_page(api, **query))

    assert (found(q="alpha"), found(q="omega"), found(q="omega", until="2024-02-01")) == (0, 1, 0)
    assert found(q="omega", feature="crashes", until="2024-02-01") == 1
    push([first | {"text": "Keeps crashing, omega.", "updated_at": "2024-03-05T10:00:00Z", "version": "7"}])
    settle()
    assert (found(version="7"), every_page(api, "versions", days=365)[0]["complaints"]) == (1, 1)
    push([first | {"text": "", "updated_at": "2024-04-05T10:00:00Z"}])
    settle()
    assert (found(), rows(select(SearchEntry)), api("features").json()["reviews"]) == (0, [], 0)


def test_counts_follow_a_correction_and_mend_the_index(api):
    push([{"text": "Keeps crashing.", "rating": 1, "created_at": "2024-01-05"}])
    settle()
    run(delete(SearchEntry))
    correct("wallet", rows(select(StoredReview.id))[0], "cards", True)
    assert api("features").json()["counting"]
    settle()
    counts = {each["feature"]: each["complaints"] for each in api("features").json()["features"] if each["complaints"]}
    assert counts == {"crashes": 1, "cards": 1, "(all complaints)": 1}
    assert every_page(api, q="crashing")[0]["corrections"] == {"cards": True}


def test_a_bad_version_is_the_newest_and_worse_and_its_feature_is_rising(api):
    chance = random.Random(1)
    push(ordinary_history(chance, ago(), 20, 10) + [complaint(chance, ago(), CRASH_COMPLAINTS, "5") for _ in range(20)])
    settle()
    versions = [each["version"] for each in every_page(api, "versions", limit=1)]
    assert (versions[0], sorted(versions[1:])) == ("5", ["4.0.2", "4.1.0"])
    comparison = api("comparison", version="5", against="4.1.0").json()
    assert comparison["verdict"] == "worse"
    assert {each["feature"] for each in comparison["features"][:2]} == {"crashes", "(all complaints)"}
    assert api("../wallet").json()["movers"][0]["feature"] == "crashes"


def test_the_export_holds_every_match_and_no_formula(api, monkeypatch):
    monkeypatch.setattr("gripewatch.operations.reviews._EXPORTED_AT_ONCE", 2)
    texts = ['=HYPERLINK("x"), it crashes', 'It crashes;\n"twice"', "ＯＫ, crashes 😡", "Fine."]
    push([{"text": text, "created_at": f"2024-01-0{day + 1}"} for day, text in enumerate(texts)])
    settle()
    exported = list(csv.DictReader(io.StringIO(api("reviews.csv", q="crash").content.decode("utf-8-sig"))))
    assert [row["text"] for row in exported] == [texts[2], texts[1], "'" + texts[0]]
    assert exported[0]["created_at"] == "2024-01-03"


@pytest.mark.parametrize(
    ("path", "query", "status", "cause"),
    [
        ("reviews", {"cursor": "é!"}, 422, "cursor: is not one"),
        ("reviews", {"since": "yesterday"}, 422, "since: must be a date"),
        ("reviews", {"until": "9999-12-31"}, 422, "until: must be a date"),
        ("reviews", {"q": "?!"}, 422, "no word"),
        ("reviews", {"stars": 6}, 422, "stars"),
        ("reviews.csv", {"feature": "logn"}, 404, "no feature named 'logn'"),
        ("reviews/" + "9" * 18, {}, 404, "no review number"),
        ("comparison", {"version": "1", "against": "2"}, 404, "no scored review of version '1'"),
    ],
)
def test_bad_input_is_refused_with_its_cause(api, path, query, status, cause):
    answer = api(path, **query)
    assert (answer.status_code, cause in answer.json()["error"]["message"]) == (status, True), answer.text
