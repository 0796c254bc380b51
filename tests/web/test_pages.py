"""The overview, incident, feature and review pages, in Chromium."""

import random
import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from gripewatch.demo.reviews import CRASH_COMPLAINTS, FEATURES, LOGIN_COMPLAINTS, complaint, ordinary_history
from gripewatch.operations.importing import app_id_of
from gripewatch.operations.incidents import list_incidents
from gripewatch.operations.overview import app_overview
from gripewatch.operations.status import app_statuses
from gripewatch.operations.tokens import create_token
from models.access import Access
from models.database import transaction
from models.records import SourceName
from models.tables.apps import App
from models.tables.incidents import StoredIncident
from models.tables.reviews import API_ROUTE, Route
from producers.intake import Intake
from producers.records import review_from
from tests.alerting.test_watching import watch
from tests.pipeline import ago, configure, push, run
from tests.running import TOKEN, gripewatch
from tests.support import wait_until
from tests.web.browsing import assert_accessible, sign_in
from tests.web.client import client
from tests.web.test_search import settle

MARKUP = "<img src=x onerror=alert(1)>'\"{{7*7}}"


def outage(phrases=LOGIN_COMPLAINTS, version="4.2.0"):
    chance = random.Random(str(phrases))
    spike = [complaint(chance, ago(minutes=5 + 9 * n), phrases, version) for n in range(12)]
    return ordinary_history(chance, ago(minutes=1), days=6, per_day=20) + spike


def test_from_a_notices_link_to_acknowledged_silenced_and_resolved(stack, receiver, visitor):
    stack.watch("on-call", receiver)
    stack.post("on-call", outage())
    (notice,) = wait_until(lambda: receiver.of_type("incident.opened"))
    visitor.goto(notice["url"])
    page = sign_in(visitor)

    acknowledge = page.get_by_role("button", name="Acknowledge for 4 h")
    for deciding in page.get_by_role("heading", name="Complaints about login"), acknowledge, page.locator("canvas"):
        expect(deciding).to_be_in_viewport(ratio=1)
    expect(page.locator(".review mark")).to_have_count(6)
    assert_accessible(page)
    acknowledge.click()
    expect(page.locator(".incident-head .badge").first).to_have_text("Acknowledged")
    wait_until(lambda: receiver.of_type("incident.acknowledged"))

    page.get_by_role("button", name="Silence…").click()
    page.get_by_role("button", name="1 day").click()
    expect(page.get_by_text("login is silenced until")).to_be_visible()
    page.get_by_role("button", name="Lift").click()
    expect(page.get_by_text("Silence lifted")).to_be_visible()

    page.on("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Resolve").click()
    expect(page.get_by_text(re.compile("Closed by hand .* ago"))).to_be_visible()
    assert wait_until(lambda: receiver.of_type("incident.resolved"))[0]["ending"] == "by hand"
    page.get_by_role("button", name="Mark as false").click()
    expect(page.get_by_text("False page")).to_be_visible()
    # The workers count what was scored without being asked.
    wait_until(lambda: stack.request("GET", "/api/v1/apps/on-call/features").json()["reviews"] == 132)


def test_a_search_and_corrections_by_click_and_by_key(stack, receiver, page):
    stack.watch("corrected", receiver)
    texts = [
        "Lovely colours 😀😀 and I adore the icon. But the app crashes as soon as I open it.",
        "Keeps crashing.",
        "Great.",
    ]
    stack.post(
        "corrected", [{"text": t, "rating": 2, "created_at": ago(hours=n).isoformat()} for n, t in enumerate(texts)]
    )
    stack.scored("corrected")
    page.goto(f"{stack.url}/apps/corrected/reviews")
    page.get_by_label("Words").fill("crash")
    with page.expect_navigation(url=f"{stack.url}/apps/corrected/reviews?q=crash"):
        page.keyboard.press("Enter")
    first, second = page.locator(".review").all()
    expect(first.locator("mark").last).to_have_text(re.compile(r"But the app crashes as soon as I open it\.$"))

    first.get_by_role("button", name="Wrong: not about crashes").click()
    expect(first.locator(".removed")).to_contain_text("crashes")
    page.keyboard.type("jy")
    expect(second.locator(".confirmed")).to_contain_text("crashes")
    page.keyboard.type("acards\n")
    expect(second.locator(".confirmed")).to_have_count(2)
    assert_accessible(page)
    stored = stack.request("GET", "/api/v1/apps/corrected/reviews?q=crash").json()["reviews"]
    assert [each["corrections"] for each in stored] == [{"crashes": False}, {"crashes": True, "cards": True}]
    page.keyboard.type("ku")
    expect(first.locator(".removed")).to_have_count(0)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    assert [text in download.value.path().read_text() for text in texts] == [True, True, False]


def test_markup_stays_text_on_every_page_and_long_text_fits(site, site_page):
    feature = f"login/{MARKUP}"
    configure(features=[FEATURES[0] | {"name": feature}, *FEATURES[1:]])
    odd = ["لا أستطيع تسجيل الدخول إلى حسابي", "a" * 5000, "Nice enough. " * 2000 + "I can't log in any more."]
    push(outage([f"{each} {MARKUP}" for each in LOGIN_COMPLAINTS], MARKUP))
    push([{"text": text, "rating": 1, "created_at": ago().isoformat()} for text in odd])
    watch()
    settle()
    described = {"text": MARKUP, "rate": 0.9, "baseline_rate": 0.1, "p_value": 1e-5, "examples": [MARKUP]}
    insight = {"descriptions": [described], "intents": {"bug": 9}, "verdict": "defect", "remark": None}
    run(update(StoredIncident).values(insight=insight))
    run(update(App).filter_by(name="wallet").values(name=MARKUP))  # no config file could give it this name
    page, incident_id = site_page, list_incidents(None, 1)[0]["id"]
    assert f"Described as: {MARKUP} (90%" in gripewatch("incident", incident_id).stdout

    def check():
        expect(page.locator("body")).to_contain_text(MARKUP)
        assert page.locator("img[src=x]").count() == 0
        assert_accessible(page)

    page.goto(site)
    check()
    for link in "Complaints about", "See them all", "Incidents", "Features":
        with page.expect_navigation():
            page.get_by_role("link", name=link).first.click()
        check()
    page.set_viewport_size({"width": 1280, "height": 800})
    with page.expect_navigation():
        page.locator(".features").get_by_role("link", name=feature).click()
    check()
    page.get_by_role("button", name=f"Right: about {feature}").first.click()
    expect(page.locator(".confirmed")).to_contain_text(feature)
    page.get_by_role("link", name="Reviews", exact=True).click()
    assert page.get_by_text(odd[0]).evaluate("text => getComputedStyle(text).direction") == "rtl"
    page.get_by_role("link", name=f"Read all {len(odd[2]):,}").click()
    expect(page.locator(".review-text")).to_have_text(odd[2])


def test_pages_with_no_data_say_so(site, site_page):
    expect(site_page.get_by_role("link", name="Set up an app")).to_be_visible()
    configure()
    for path in "", "/feature?name=login", "/reviews":
        site_page.goto(f"{site}/apps/wallet{path}")
        expect(site_page.get_by_text("No review is scored yet")).to_be_visible()


def test_an_app_is_quiet_only_while_its_data_is_fresh(database):
    def state():
        return client(TOKEN).get("/api/v1/apps").json()["apps"][0]["state"]

    configure()
    assert state() == "no reviews"
    push(ordinary_history(random.Random(0), ago(), days=1, per_day=30))
    assert state() == "warming up"
    push(ordinary_history(random.Random(1), ago(days=1), days=6, per_day=30))
    watch()
    assert state() == "quiet"
    run(update(Route).values(last_arrival_at=ago(days=2)))
    assert state() == "stale"
    assert "a quiet count proves nothing" in client(TOKEN).get("/").text


@pytest.mark.parametrize("source", [SourceName.PUSHED, SourceName.GOOGLE_PLAY])
def test_status_and_the_overview_agree_that_old_reviews_are_only_history(database, source):
    configure()
    old = [review_from(each, timed=True) for each in ordinary_history(random.Random(0), ago(days=90), 3, per_day=3)]
    with transaction() as session:
        intake = Intake(app_id_of("wallet"), source, API_ROUTE)
        intake.store(session, old)
        intake.cover_what_was_stored(session)
    watch()
    assert app_statuses()[0]["sources"][-1]["state"] == "history only"
    assert app_overview("wallet").state == "not live"


def test_lists_are_paged_links_keep_the_prefix_and_a_reader_gets_no_buttons(database):
    for name, phrases in ("b", LOGIN_COMPLAINTS), ("c", CRASH_COMPLAINTS):
        configure(name)
        push(outage(phrases), name)
        watch()
    configure("d")
    run(update(App).filter_by(name="c").values(paused=False))
    reader = client(create_token("reader", Access.READ), public_url="http://testserver/under")

    def one_by_one(kind):
        page = reader.get(f"/api/v1/{kind}?limit=1").json()
        yield from page[kind]
        while page["next_cursor"]:
            page = reader.get(f"/api/v1/{kind}?{urlencode({'limit': 1, 'cursor': page['next_cursor']})}").json()
            yield from page[kind]

    assert [each["name"] for each in one_by_one("apps")] == ["c", "d", "b"]
    incidents = list(one_by_one("incidents"))
    assert incidents == list_incidents(None, 10)
    assert len(incidents) == 2
    for path in "/", "/apps/c", "/apps/c/feature?name=crashes", "/apps/c/reviews", f"/incidents/{incidents[0]['id']}":
        html = reader.get(path).raise_for_status().text
        assert {link[:7] for link in re.findall('(?:href|src|action)="(/[^"]*)', html)} == {"/under/"}
        assert "data-api" not in html
