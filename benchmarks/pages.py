"""Times every page and API read with a million reviews stored, all in one app and one year.

python -m benchmarks.pages [REVIEWS]

Texts are drawn from the shared streams, with synthetic ones in other scripts. Complaints are drawn by chance, since a
scorer would take an hour. Intake, the search index, the counts and the detector are the real ones.
"""

import gzip
import json
import random
import sys
import time
from urllib.parse import unquote_plus, urlencode

import httpx
import numpy as np
import yaml
from fastapi.routing import APIRoute
from sqlalchemy import func, select, text

from benchmarks.scratch import scratch_servers
from benchmarks.shared import STREAMS
from gripewatch.operations.config import apply_config
from gripewatch.operations.incidents import list_incidents
from gripewatch.web import api, pages, probes
from gripewatch.web.app import _routers
from models.config import Config
from models.database import engine, transaction
from models.tables.browsing import UncountedDay
from models.tables.reviews import StoredReview
from tests.pipeline import HOOK, ago, push, rows
from tests.running import TOKEN
from tests.web.browsing import serving
from workers.alerting.watch import watch_app
from workers.counting import count

FEATURES = yaml.safe_load((STREAMS / "teams-ios" / "features.yaml").read_text())["features"]
OTHER_SCRIPTS = [
    "ログインできません",
    "更新后一直闪退",
    "로그인이 안 돼요",
    "التطبيق لا يعمل",
    "Приложение вылетает",
    "ऐप नहीं खुलता",
    "แอปเปิดไม่ได้",
]
REPEATS, TARGET_MS = 20, 200
SEARCHES = [
    {},
    *({"q": words} for words in ("the", "app", "crash", "airpods", "ticket4242", "xylophonic", "love crash")),
    *({"q": words} for words in ("ログイン", "闪退", "로그인", "تطبيق", "вылет", "खुलता", "เปิด", "麒麟", "👍")),
    {"q": "the app is not working and i can t"},
    {"q": "lastyear"},
    {"q": "lastyear thisyear"},
    {"stars": 2},
    {"stars": [1, 2], "q": "update"},
    {"version": "1.3"},
    {"version": "1.3", "feature": "crashes"},
    {"language": "fr"},
    {"feature": "crashes"},
    {"feature": "storage"},
    {"feature": "storage", "q": "the"},
    {"feature": "crashes", "q": "ticket4242"},
    {"feature": "crashes", "stars": 5},
    {"feature": "(all complaints)", "q": "airpods", "stars": 4},
    {"q": "the", "since": ago(days=300).date(), "until": ago(days=200).date()},
]
_SCORE = """
    DELETE FROM scores;
    INSERT INTO scores (review_id, label_set_id, counted_at, state, scored_at, language, copy_key)
    SELECT id, :label_set, counted_at, 'scored', now(), CASE WHEN random() < 0.01 THEN 'fr' ELSE 'en' END, 0
    FROM reviews;
    INSERT INTO complaints (review_id, label_set_id, feature, counted_at, score, passage_start, passage_end)
    SELECT id, :label_set, (:features)[floor(power(cardinality(:features) + 1, random()))], counted_at, random(), 0, 20
    FROM reviews, generate_series(1, 2) AS n
    WHERE random() < CASE WHEN rating <= 3 THEN 0.9 ELSE 0.02 END / n / n
    UNION ALL SELECT id, :label_set, 'login', counted_at, 1, 0, 20 FROM reviews
    WHERE id > (SELECT max(id) - 30 - count(*) / :days / 8 FROM reviews)
    ON CONFLICT DO NOTHING
"""


def fill(total, days=365):
    names = ["big", *(f"empty-{n}" for n in range(12))]
    apps = [{"name": name, "features": FEATURES, "channels": ["oncall"]} for name in names]
    apply_config(Config.model_validate({"apps": apps, "channels": [HOOK]}))
    real = []
    for path in sorted(STREAMS.glob("*/reviews.jsonl.gz")):
        with gzip.open(path) as lines:
            real += map(json.loads, lines)
    chance = random.Random(0)

    def review(number):
        age, like = days * (1 - number / total), chance.choice(real)
        body = chance.choice(OTHER_SCRIPTS) if chance.random() < 0.03 else like["text"]
        # A rare word, and two common ones that never meet.
        body += f" ticket{chance.randrange(100_000)} {('thisyear', 'lastyear')[age > 180] * (chance.random() < 0.3)}"
        version = f"1.{int((365 - age) / 7 - chance.expovariate(1 / 3))}"
        at = ago(days=age).isoformat()
        return {"id": f"r{number}", "text": body, "rating": like["rating"], "version": version, "created_at": at}

    for start in range(0, total, 20_000):
        push(map(review, range(start, min(start + 20_000, total))), "big")
    with transaction() as session:
        app_id, label_set = session.execute(text("SELECT app_id, id FROM label_sets ORDER BY id")).first()
        names = [each["name"] for each in FEATURES]
        session.execute(text(_SCORE), {"label_set": label_set, "features": names, "days": days})
        session.execute(
            text("INSERT INTO unjudged (app_id, since) VALUES (:app, now() - interval '1 day')"), {"app": app_id}
        )
    while rows(select(UncountedDay.id).filter_by(label_set_id=label_set).limit(1)):
        count(label_set)
    with engine().connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(text("VACUUM ANALYZE"))  # as autovacuum would have by now
    watch_app(app_id)


def reads():
    """Every GET route, some of them with several queries."""
    values = {"app": "big", "review_id": rows(select(func.max(StoredReview.id)))[0]}
    values["incident_id"] = list_incidents("big", 1)[0]["id"]
    periods = [{}, {"days": 36500}]
    queries = {
        "/apps/{app}": periods,
        "/apps/{app}/features": periods,
        "/apps/{app}/versions": periods,
        "/apps/{app}/feature": [{"name": name} | period for name in ("crashes", "storage") for period in periods],
        "/apps/{app}/comparison": [{"version": "1.30", "against": "1.29"}],
        "/apps/{app}/reviews": SEARCHES,
        "/apps/{app}/reviews.csv": [{"q": "ticket4242"}],  # a longer export is streamed
    }
    for prefix, routers in ("", [probes.router, *_routers(pages)]), ("/api/v1", _routers(api)):
        for route in (route for router in routers for route in router.routes):
            if isinstance(route, APIRoute) and "GET" in route.methods:
                for query in queries.get(route.path, [{}]):
                    yield f"{prefix}{route.path.format_map(values)}?{urlencode(query, doseq=True)}".rstrip("?")


def measure(repeats=REPEATS):
    times, statuses = {path: [] for path in reads()}, {}
    with serving() as url, httpx.Client(headers={"Authorization": f"Bearer {TOKEN}"}, timeout=60) as client:
        for _ in range(repeats + 1):  # in turns, so that no read finds the cache as it left it
            for path, taken in times.items():
                start = time.perf_counter()
                statuses[path] = client.get(url + path).status_code
                taken.append(1000 * (time.perf_counter() - start))
    slow = {path: np.percentile(taken[1:], 95) for path, taken in times.items()}
    print("first  median    p95  status")
    for path in sorted(slow, key=slow.get):
        first, *rest = times[path]
        print(f"{first:5.0f} {np.median(rest):7.0f} {slow[path]:6.0f}  {statuses[path]}  {unquote_plus(path)}")
    over = sum(each >= TARGET_MS for each in slow.values())
    print(f"{len(slow)} reads; the slowest p95 is {max(slow.values()):.0f} ms; {over} at {TARGET_MS} ms or more")


if __name__ == "__main__":
    with scratch_servers():
        fill(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
        measure()
