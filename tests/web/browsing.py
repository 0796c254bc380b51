"""Drives the pages in the Chromium that is on the path."""

import threading
from contextlib import contextmanager

import uvicorn
from axe_playwright_python.sync_playwright import Axe

from gripewatch.web.app import create_app
from tests.running import TOKEN, free_port
from tests.support import wait_until

# Long, since other tests share the cores. Only a failing test waits it out.
PATIENCE_MS = 180_000


def tabs(browser, **options):
    context = browser.new_context(**options)
    context.set_default_timeout(PATIENCE_MS)
    return context


@contextmanager
def serving():
    """The web server alone, in this process. Gives its address."""
    port = free_port()
    server = uvicorn.Server(uvicorn.Config(create_app(TOKEN), port=port, log_level="warning"))
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        wait_until(lambda: server.started)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.should_exit = True
        thread.join()


def sign_in(page, token=TOKEN):
    """On the sign-in page."""
    page.get_by_label("Token").fill(token)
    with page.expect_navigation():
        page.get_by_role("button", name="Sign in").click()
    return page


def assert_accessible(page):
    """No serious finding by axe-core, in light or in dark, and nothing wider than the screen."""
    axe = Axe()
    colours = {"runOnly": ["color-contrast", "link-in-text-block"]}  # nothing else differs in the dark
    for scheme, rules in ("dark", colours), ("light", {}):
        page.emulate_media(color_scheme=scheme)
        serious = [
            (scheme, each["id"], each["nodes"][0]["html"])
            for each in axe.run(page, options={"resultTypes": ["violations"]} | rules).response["violations"]
            if each["impact"] in ("serious", "critical")
        ]
        assert serious == [], page.url
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
