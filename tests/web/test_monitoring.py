import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import func, select, update

from gripewatch.operations.status import app_statuses
from models.database import transaction
from models.tables.apps import LabelSet
from models.tables.reviews import StoredReview
from models.tables.scores import Score
from models.tables.totals import Total, fold_totals
from tests.pipeline import HOOK, ago, configure, push, rows, run, score_all
from tests.running import TOKEN, gripewatch
from tests.support import wait_until
from tests.web.browsing import assert_accessible
from tests.web.client import client

RULES = Path(__file__).parents[2] / "docs" / "prometheus-rules.yml"
needs_promtool = pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not on the path")


def review(number, text="It crashes", **age):
    return {"id": f"r{number}", "text": text, "rating": 1, "created_at": ago(**age or {"hours": 1}).isoformat()}


def metric(name, **labels):
    families = text_string_to_metric_families(client(TOKEN).get("/metrics").text)
    (value,) = (
        sample.value
        for family in families
        for sample in family.samples
        if sample.name == f"gripewatch_{name}" and labels.items() <= sample.labels.items()
    )
    return value


def promtool(*arguments, **options):
    done = subprocess.run(["promtool", *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_metrics_follow_reviews_through_the_queue(database):
    configure()
    push([review(1), review(2, hours=2), review(3, days=400)])
    run(update(LabelSet).values(created_at=ago(days=1)))
    run(update(StoredReview).filter_by(external_id="r1").values(arrived_at=ago(minutes=20)))
    assert metric("scoring_lag_seconds", queue="live") == pytest.approx(1200, abs=60)
    assert metric("scoring_lag_seconds", queue="backfill") < 60
    assert metric("source_age_seconds", source="pushed") == pytest.approx(3600, abs=60)
    assert (metric("waiting"), metric("scorings_total"), metric("queue_depth", queue="dispatch")) == (3, 0, 1)
    score_all()
    assert (metric("waiting"), metric("scorings_total"), metric("scoring_lag_seconds", queue="live")) == (0, 3, 0)
    configure(features=[{"name": "speed", "definition": "slow screens"}])
    score_all()
    assert (metric("scored"), metric("scorings_total")) == (3, 6)


@settings(max_examples=10)
@given(st.lists(st.sampled_from(["fail", "fold", "score"]) | st.tuples(st.integers(0, 2), st.booleans()), max_size=10))
def test_the_running_counts_equal_a_full_count(database, steps):
    database()
    configure()
    for number, step in enumerate(steps):
        if step == "fail":
            run(update(Score).filter_by(state="waiting").values(state="failed"))
        elif step == "fold":
            with transaction() as session:
                fold_totals(session)
            assert len(rows(select(Total))) <= 5
        elif step == "score":
            score_all()
        else:
            push([review(step[0], f"Edit {number}" * step[1]) | {"updated_at": ago().isoformat()}])
    (app,) = app_statuses()
    states = rows(select(Score.state))
    assert app["reviews"] == rows(select(func.count(StoredReview.id)))[0]
    assert all(app[state] == states.count(state) for state in ("waiting", "scored", "failed"))


@needs_promtool
def test_promtool_accepts_the_metrics_and_the_rules_name_only_those(database):
    configure(name='a "quoted" app')
    push([review(1)], 'a "quoted" app')
    text = client(TOKEN).get("/metrics").text
    promtool("check", "metrics", input=text)
    promtool("check", "rules", RULES)
    assert set(re.findall(r"gripewatch_\w+", RULES.read_text())) <= set(re.findall(r"(?m)^gripewatch_\w+", text))


@needs_promtool
def test_a_stalled_scorer_fires_its_rule_and_a_busy_one_does_not(tmp_path):
    series = {
        'gripewatch_scoring_lag_seconds{app="stalled",queue="backfill"}': "0+60x60",
        'gripewatch_scoring_lag_seconds{app="busy",queue="backfill"}': "0+60x60",
        'gripewatch_scorings_total{app="stalled"}': "7+0x60",
        'gripewatch_scorings_total{app="busy"}': "7+100x60",
    }
    firing = {
        "exp_labels": {"app": "stalled", "severity": "warning"},
        "exp_annotations": {"summary": "Reviews of stalled are waiting, and none was scored in 30 minutes"},
    }
    case = {
        "interval": "1m",
        "input_series": [{"series": name, "values": values} for name, values in series.items()],
        "alert_rule_test": [{"eval_time": "45m", "alertname": "GripewatchScoringStalled", "exp_alerts": [firing]}],
    }
    (tmp_path / "test.yml").write_text(yaml.safe_dump({"rule_files": [str(RULES)], "tests": [case]}))
    promtool("test", "rules", tmp_path / "test.yml")


def test_without_its_servers_the_web_server_is_alive_and_not_ready():
    caller = client(TOKEN)
    assert [caller.get(path).status_code for path in ("/healthz", "/readyz", "/health")] == [200, 503, 200]
    assert metric("part_up", part="postgres") == metric("ready") == 0
    assert client("a named token").get("/metrics").headers["Retry-After"] == "5"


def test_the_health_page_retries_failed_reviews_and_tests_a_channel(site_page, site, receiver):
    configure(top={"channels": [HOOK | {"url": receiver.url}]})
    push([review(number, f"<b>Review</b> {number}") for number in range(3)])
    run(update(Score).values(state="failed", error="out of memory"))
    api, path = client(TOKEN), "/api/v1/apps/wallet/failed-reviews"
    first = api.get(path, params={"limit": 2}).json()
    rest = api.get(path, params={"cursor": first["next_cursor"]}).json()
    assert (len({each["id"] for each in first["reviews"] + rest["reviews"]}), rest["next_cursor"]) == (3, None)

    site_page.goto(f"{site}/health")
    assert all(text in site_page.inner_text("main") for text in ("<b>Review</b> 2", "out of memory", "scorer: no"))
    assert_accessible(site_page)
    site_page.on("dialog", lambda dialog: dialog.accept())
    site_page.get_by_role("button", name="Send a test").click()
    site_page.get_by_text("Sent.").wait_for()
    assert len(receiver.of_type("test")) == 1
    with site_page.expect_navigation():
        site_page.get_by_role("button", name="Retry what failed").click()
    assert rows(select(Score.state)) == ["waiting"] * 3


def test_a_running_stack_is_ready_links_to_flower_and_logs_json_without_secrets(stack):
    assert stack.request("GET", "/readyz", None).status_code == 200
    assert stack.request("GET", "/api/v1/health?q=hunter2").json()["flower_url"] == stack.flower_url
    log = stack.home / "logs" / "web.log"
    wait_until(lambda: "/api/v1/health" in log.read_text())
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    wanted = {"role": "web", "level": "info", "path": "/api/v1/health", "status": 200, "token": "(main)"}
    assert any(wanted.items() <= line.items() for line in lines)
    assert not any(secret in log.read_text() for secret in ("hunter2", TOKEN))


@pytest.mark.parametrize(
    ("variable", "value"),
    [("GRIPEWATCH_URL", "example.com"), ("GRIPEWATCH_URL", "https://example.com/a?b"), ("GRIPEWATCH_LOG_LEVEL", "all")],
)
def test_a_wrong_setting_is_named(variable, value):
    assert variable in gripewatch("run", "web", env={variable: value}, expect=2).stderr
