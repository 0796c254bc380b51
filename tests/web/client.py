"""Calls the web application in this process."""

import re

from fastapi.testclient import TestClient

from gripewatch.web.app import create_app
from tests.running import TOKEN

AS_BROWSER = {"Accept": "text/html"}


def bearer(token=TOKEN):
    return {"Authorization": f"Bearer {token}"}


def client(token=None, public_url=None, main_token=TOKEN, **options):
    headers = bearer(token) if token else {}
    return TestClient(create_app(main_token, public_url), headers=headers, follow_redirects=False, **options)


def signed_in(token=TOKEN):
    """A browser, and its CSRF token."""
    browser = client()
    assert browser.post("/sign-in", data={"token": token}).status_code == 303
    return browser, re.search('name="csrf" content="(.+)"', browser.get("/health").text)[1]
