import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.web.browsing import PATIENCE_MS, serving, sign_in, tabs

PHONE = {"width": 390, "height": 844}

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def console_errors():
    """The test fails if any is left. Chromium counts a 4xx answer as one: assert that, then clear the list."""
    errors = []
    yield errors
    assert errors == []


@pytest.fixture
def visitor(browser, console_errors):
    """A tab on a phone, not signed in."""
    with tabs(browser, viewport=PHONE) as context:
        tab = context.new_page()
        tab.on("console", lambda message: message.type == "error" and console_errors.append(message.text))
        tab.on("pageerror", lambda error: console_errors.append(str(error)))
        yield tab


@pytest.fixture
def page(visitor, stack):
    """Signed in to the whole stack."""
    visitor.goto(f"{stack.url}/sign-in")
    return sign_in(visitor)


@pytest.fixture
def site(database):
    """The address of a web server on the bare servers, where `tests.pipeline` does the workers' part."""
    with serving() as address:
        yield address


@pytest.fixture
def site_page(site, visitor):
    """Signed in to that. The tab closes first, or a page that polls would find its server gone."""
    visitor.goto(f"{site}/sign-in")
    return sign_in(visitor)
