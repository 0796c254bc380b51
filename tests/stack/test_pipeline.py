"""From HTTP intake to a received webhook, on real servers, workers and the default model."""

import gzip
import json
import random
from datetime import datetime, timedelta

import httpx
import pytest

from benchmarks.shared import STREAMS, judge_incidents
from gripewatch.demo.reviews import CRASH_COMPLAINTS, FEATURES, LOGIN_COMPLAINTS, complaint, ordinary_history
from tests.pipeline import ago
from tests.running import TOKEN, in_process, write_lines
from tests.support import wait_until

OPENED = "incident.opened"


def burst(phrases, start, count=20):
    chance = random.Random(str(phrases))
    return [complaint(chance, start + timedelta(minutes=minute), phrases, "5.0.0") for minute in range(count)]


def history(until, days=28):
    return ordinary_history(random.Random(1), until, days, per_day=30)


def notices_about(name, receiver):
    """The channel also hears that an earlier test's incident is closed."""
    return [each for each in receiver.notices if each["data"]["app"] == name]


def flush_pipeline(stack, name):
    """Waits until the app is scored and the detector and the outbox have caught up."""
    stack.scored(name)
    wait_until(lambda: (app := stack.app(name))["judged"] and app["unsent_notices"] == 0)


def test_a_burst_pages_once_with_its_facts_and_then_resolves(stack, receiver):
    stack.watch("burst", receiver)
    stack.post("burst", history(ago(hours=60)))
    stack.post("burst", burst(LOGIN_COMPLAINTS, ago(hours=60)))

    (page,) = wait_until(lambda: receiver.of_type(OPENED))
    assert (page["app"], page["features"][0]) == ("burst", "login")
    assert page["observed"] >= 15 > 1 > page["expected"]
    assert abs(datetime.fromisoformat(page["onset"]) - ago(hours=60)) < timedelta(hours=3)
    assert page["versions"][0]["version"] == "5.0.0"
    assert len(page["quotes"]) == 3
    assert all(quote["text"].startswith(tuple(LOGIN_COMPLAINTS)) for quote in page["quotes"])
    assert stack.app("burst")["open_incidents"] == 1

    stack.run("acknowledge", page["id"][:8])
    calm = [{"text": "Great app.", "rating": 5, "created_at": ago(hours=hours).isoformat()} for hours in range(59)]
    stack.post("burst", calm)
    (resolved,) = wait_until(lambda: receiver.of_type("incident.resolved"))
    assert (resolved["id"], resolved["ending"]) == (page["id"], "normal")
    assert len(receiver.of_type(OPENED)) == 1
    assert stack.app("burst")["open_incidents"] == 0
    events = {line["event"] for line in json.loads(stack.run("incident", page["id"], "--json").stdout)["timeline"]}
    assert events >= {"written", "fetched", "scored", "paged", "acknowledged", "resolved", "notice sent"}
    assert "resolved" in stack.run("incidents", "burst").stdout


def test_an_ordinary_history_arriving_newest_first_does_not_page(stack, receiver):
    stack.watch("backwards", receiver)
    reviews = history(ago(minutes=1))[::-1]
    stack.post("backwards", reviews[:20])
    assert stack.scored("backwards")["state"] == "warming up"
    for start in range(20, len(reviews), 205):
        stack.post("backwards", reviews[start : start + 205])
        flush_pipeline(stack, "backwards")
    app = stack.app("backwards")
    assert (app["reviews"], app["scored"], app["state"]) == (len(reviews), len(reviews), "watching")
    assert notices_about("backwards", receiver) == []

    features = json.loads(stack.run("detectability", "backwards", "--json").stdout)["features"]
    assert 3 < next(each["hours_to_page"] for each in features if each["feature"] == "login") < 168
    assert json.loads(in_process("replay", "--app", "backwards", "--json", env=stack.env).stdout)["incidents"] == []
    assert "short of evidence" in in_process("release", "backwards", "9.9", env=stack.env, expect=4).stdout
    stack.post("backwards", burst(CRASH_COMPLAINTS, ago(minutes=30)))
    stack.scored("backwards")
    assert stack.run("release", "backwards", "5.0.0", expect=3).stdout.splitlines()[1].split()[:2] == [
        "crashes",
        "worse",
    ]


def test_live_and_replay_open_the_same_incidents(stack, receiver, tmp_path):
    reviews = history(ago(minutes=1), days=27)
    reviews += burst(CRASH_COMPLAINTS, ago(days=12)) + burst(LOGIN_COMPLAINTS, ago(hours=30))
    reviews.sort(key=lambda review: review["created_at"])
    stack.watch("both", receiver)
    for start in range(0, len(reviews), 100):
        stack.post("both", reviews[start : start + 100])
    flush_pipeline(stack, "both")

    (tmp_path / "features.yaml").write_text(json.dumps({"features": FEATURES}))
    file = write_lines(tmp_path / "reviews.jsonl", reviews)
    replayed = json.loads(in_process("replay", file, "--features", tmp_path / "features.yaml", "--json").stdout)
    live = json.loads(in_process("incidents", "both", "--json", env=stack.env).stdout)["incidents"]

    def outline(incidents):
        return sorted((each["onset"], each["lead"]) for each in incidents)

    assert outline(live) == outline(replayed["incidents"])
    assert [lead for _, lead in outline(live)] == ["crashes", "login"]
    assert [page["lead"] for page in receiver.of_type(OPENED)] == ["login"]  # the older one is history


def test_repeats_edits_and_awkward_text_count_once_and_all_get_scored(stack, receiver):
    stack.watch("awkward", receiver)
    texts = ["a\x00b", "\ud83d lone", "👩‍👩‍👧🔥", "التطبيق لا يعمل", "It crashes. " * 9000, "x" * 100_000, "\u200b"]
    records = [{"id": str(n), "text": text, "created_at": ago(hours=1).isoformat()} for n, text in enumerate(texts)]
    assert stack.post("awkward", records)["new"] == len(texts)
    assert stack.post("awkward", records)["known"] == len(texts)
    assert stack.post("awkward", [records[0] | {"text": "I cannot log in"}])["edited"] == 1
    app = stack.scored("awkward")
    assert (app["reviews"], app["scored"], app["failed"]) == (len(texts), len(texts), 0)


@pytest.fixture
def summer_of_teams(tmp_path):
    """The seven weeks of a real stream that lead up to its two outages. `benchmarks.detector.known_events` has all."""
    if not (whole := STREAMS / "teams-ios").is_dir():
        pytest.skip("../shared/data is absent")
    with gzip.open(whole / "reviews.jsonl.gz") as lines:
        kept = [line for line in lines if "2020-07-01" <= json.loads(line)["created_at"] < "2020-08-19"]
    (tmp_path / "reviews.jsonl.gz").write_bytes(gzip.compress(b"".join(kept)))
    for name in "events.json", "features.yaml":
        (tmp_path / name).symlink_to(whole / name)
    return tmp_path, len(kept)


def test_imported_history_is_scored_and_silent_until_a_fresh_burst(stack, receiver, summer_of_teams):
    teams, count = summer_of_teams
    stack.watch("teams", receiver, features=str(teams / "features.yaml"))
    assert f"{count:,} new" in stack.run("import", "teams", teams / "reviews.jsonl.gz").stderr
    app = stack.scored("teams")
    assert (app["reviews"], app["scored"], app["failed"]) == (count, count, 0)
    flush_pipeline(stack, "teams")
    assert notices_about("teams", receiver) == []
    verdict = judge_incidents(teams, stack.run("replay", "--app", "teams", "--json").stdout)
    assert verdict.returncode == 0, verdict.stdout
    tasks = httpx.get(f"{stack.flower_url}/api/tasks?taskname=score_batch", auth=("gripewatch", TOKEN)).json()
    assert "SUCCESS" in {task["state"] for task in tasks.values()}

    stack.post("teams", burst(CRASH_COMPLAINTS, ago(minutes=30)))
    wait_until(lambda: receiver.of_type(OPENED))
    flush_pipeline(stack, "teams")
    assert ["crashes" in page["features"] for page in receiver.of_type(OPENED)] == [True]


@pytest.mark.parametrize("path", ["/", "/api/tasks", "/metrics"])
def test_flower_needs_the_token(stack, path):
    statuses = [
        httpx.get(stack.flower_url + path, auth=auth).status_code
        for auth in (None, ("gripewatch", "x"), ("gripewatch", TOKEN))
    ]
    assert statuses == [401, 401, 200]
