import csv
import io
import random
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from gripewatch.demo.reviews import LOGIN_COMPLAINTS, complaint, ordinary_history
from gripewatch.operations.importing import app_id_of
from gripewatch.operations.status import app_statuses
from models.tables.apps import App
from models.tables.backtests import Backtest
from tests.pipeline import ago, configure, rows, run, score_all
from tests.running import TOKEN
from tests.web.browsing import assert_accessible
from tests.web.client import client
from workers.backtests import run_backtest

MARKUP = "<img src=x onerror=alert(1)>"
TWO_ROWS = b"text,date\nIt crashes,2026-03-01\nIt is slow,never\n"


def export_with_an_outage():
    chance, outage = random.Random(1), ago(days=100)
    reviews = ordinary_history(chance, outage + timedelta(days=5), days=25, per_day=20)
    phrases = [f"{each} {MARKUP}" for each in LOGIN_COMPLAINTS]
    reviews += [complaint(chance, outage + timedelta(minutes=5 * step), phrases, "4.2.0") for step in range(25)]
    writer = csv.DictWriter(text := io.StringIO(), list(reviews[0]))
    writer.writeheader()
    writer.writerows(reviews)
    return text.getvalue().encode()


def upload(content, path="/api/v1/apps", **fields):
    return client(TOKEN).post(path, data={"name": "fresh"} | fields, files={"file": ("mine.csv", content)})


def choose_file(page, name, content):
    page.get_by_label("An export of reviews").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content})


def test_from_upload_to_first_result(page, stack):
    page.get_by_role("link", name="Set-up").click()
    assert_accessible(page)
    choose_file(page, "uploaded.csv", export_with_an_outage())
    page.get_by_label("Starter label set").select_option("general")
    page.get_by_role("button", name="Upload and backtest").click()
    page.get_by_role("heading", name="would have been sent").wait_for()
    assert page.url == f"{stack.url}/apps/uploaded/backtest"
    outage = page.get_by_role("article").filter(has_text="complaints about login").last
    assert MARKUP in outage.inner_text()
    assert page.locator(".chart canvas").is_visible()
    assert_accessible(page)
    assert stack.app("uploaded")["scored"] == 525


def test_an_empty_install_leads_to_the_upload_which_lists_refused_rows(site_page):
    site_page.locator("main a[href='/setup']").click()
    choose_file(site_page, "mine.csv", TWO_ROWS)
    site_page.get_by_role("button", name="Upload and backtest").click()
    site_page.get_by_text("Stored: 1. Refused: 1.").wait_for()
    assert "line 3" in site_page.get_by_role("status").inner_text()
    site_page.get_by_role("link", name="Go on to the backtest").click()
    site_page.get_by_text("Scoring: 0 of 1 reviews").wait_for()
    assert_accessible(site_page)


@pytest.mark.parametrize(
    ("content", "fields", "cause"),
    [
        (b"", {}, "mine.csv: "),
        (b"a,b\n1,2\n", {}, "mine.csv: has no column of review text"),
        (b"text,date\nIt crashes,never\n", {}, "line 2"),
        (TWO_ROWS, {"starter": "spaceship"}, "starter: must be one of"),
        (TWO_ROWS, {"name": "a/b"}, "name: must be"),
        (TWO_ROWS, {"timezone": "Mars"}, "Europe/Paris"),
    ],
)
def test_a_bad_upload_is_explained_and_leaves_no_app(database, content, fields, cause):
    answer = upload(content, **fields)
    assert (answer.status_code, rows(select(App))) == (422, [])
    assert cause in answer.json()["error"]["message"]


def test_an_uploaded_app_takes_more_history_and_outlives_a_config_without_it(database):
    odd = b"said,posted\nIt crashes,01/02/2026\n"
    options = {"columns": "text=said\r\ncreated_at=posted", "day_first": "true", "source": "app-store"}
    assert upload(odd, **options).json()["tally"]["new"] == 1
    assert "already an app" in upload(odd, **options).json()["error"]["message"]
    assert upload(odd, "/api/v1/apps/fresh/imports", **options).json()["tally"]["known"] == 1
    configure()
    (app,) = app_statuses("fresh")
    assert (app["state"], app["sources"][-1]["newest_review_at"][:10]) == ("warming up", "2026-02-01")


def test_a_backtest_waits_for_the_scores_and_gives_up_if_it_keeps_dying(database):
    def state_after_a_turn():
        run_backtest(app_id_of("fresh"))
        return client(TOKEN).get("/api/v1/apps/fresh/backtest").json()["state"]

    upload(TWO_ROWS)
    assert state_after_a_turn() == "scoring"
    score_all()
    assert state_after_a_turn() == "done"
    assert client(TOKEN).post("/api/v1/apps/fresh/backtest").json()["state"] == "replaying"
    run(update(Backtest).values(attempts=3))
    assert state_after_a_turn() == "failed"
