"""The labels page, in Chromium."""

import random
import re
from pathlib import Path

import yaml
from playwright.sync_api import expect

from gripewatch.demo.reviews import FEATURES, ordinary_history
from tests.pipeline import ago, configure, push, score_all
from tests.web.browsing import assert_accessible

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_label_change_is_previewed_applied_kept_and_rolled_back(stack, receiver, page):
    stack.watch("labelled", receiver)
    drained = [
        {"text": f"{MARKUP} It drains my battery, day {n}.", "created_at": ago(days=n).isoformat()} for n in range(5)
    ]
    stack.post("labelled", ordinary_history(random.Random(1), ago(minutes=1), 5, per_day=20) + drained)
    stack.scored("labelled")
    page.goto(f"{stack.url}/apps/labelled/labels")

    page.get_by_role("button", name="Add a feature").click()
    page.get_by_label("Name").last.fill(f"power {MARKUP}")
    page.get_by_label("Definition").last.fill("battery drain and overheating")
    page.get_by_role("button", name="Preview the change").click()
    preview = page.locator("#preview")
    expect(preview).to_contain_text(f"Joins: {MARKUP} It drains my battery")
    expect(preview).to_contain_text("0 past pages would appear")
    assert_accessible(page)
    assert stack.app("labelled")["label_set"] == 1

    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("version 2")
    stack.watch("labelled", receiver)
    assert stack.scored("labelled")["label_set"] == 2
    with page.expect_download() as download:
        page.get_by_role("link", name="Download YAML").click()
    assert yaml.safe_load(Path(download.value.path()).read_text())["features"][-1]["name"] == f"power {MARKUP}"

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Roll back to 1").click()
    expect(page.locator(".versions li").first).to_contain_text(f"removed power {MARKUP}")


def test_a_discovered_feature_is_accepted_into_the_editor(site, site_page):
    configure(features=FEATURES[:2])
    troubles = "is wrong", "shows nothing", "never updates", "is confusing", "is a day late", "fails to load"
    push(
        [
            {"text": f"{start} weather forecast {trouble}.", "rating": 1, "created_at": ago(days=1)}
            for trouble in troubles
            for start in ("The", "Your", "Today's")
        ]
    )
    score_all()
    site_page.goto(f"{site}/apps/wallet/labels")
    site_page.get_by_role("button", name="Discover features").click()
    site_page.get_by_role("button", name="Accept").first.click()
    expect(site_page.get_by_label("Name").last).to_have_value(re.compile("weather|forecast"))
