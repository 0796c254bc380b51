import re
from datetime import timedelta

import pytest
from fastapi.routing import iter_route_contexts
from sqlalchemy import func, select, update

from gripewatch import attempts
from gripewatch.operations.sign_ins import LINK_LIFE, one_time_link
from gripewatch.operations.tokens import create_token, revoke_token
from gripewatch.web.app import STATIC
from models.access import Access
from models.addresses import Address
from models.database import transaction
from models.tables.access import SignIn, Token
from tests.pipeline import configure, rows, run
from tests.running import TOKEN, gripewatch, in_process
from tests.web.client import AS_BROWSER, bearer, client, signed_in

pytestmark = pytest.mark.usefixtures("database")

OPEN = {
    ("GET", "/healthz"),
    ("GET", "/readyz"),
    ("GET", "/sign-in"),
    ("POST", "/sign-in"),
    ("GET", "/static/base.css"),  # the sign-in page's
}
INTAKE = ("POST", "/api/v1/apps/wallet/reviews")


def every_route(app):
    """With each static file, and one path that is no route."""
    found = {("GET", f"/static/{path.relative_to(STATIC)}") for path in STATIC.rglob("*") if path.is_file()}
    for route in iter_route_contexts(app.routes):
        path = re.sub("{.*?}", "1", route.path.replace("{app}", "wallet"))
        found |= {(method, path) for method in route.methods or ["GET"] if method != "HEAD"}
    assert {INTAKE, ("GET", "/openapi.json"), ("GET", "/metrics"), ("GET", "/health")} <= found
    return found | {("GET", "/nothing")}


def let_in(caller, **options):
    """The routes that the guard does not turn away. Writes are sent with no body, to an empty database."""
    admitted = set()
    for method, path in every_route(caller.app) - {("POST", "/sign-out")}:
        answer = caller.request(method, path, **options)
        is_sent_away = answer.headers.get("Location", "").startswith("/sign-in")
        if not is_sent_away and (answer.status_code not in (401, 403) or path == "/sign-in"):
            admitted.add((method, path))
    return admitted


@pytest.mark.parametrize("headers", [{}, AS_BROWSER, bearer("wrong"), {"Authorization": "Bearer "}])
def test_no_route_is_open_without_credentials(headers):
    stranger = client()
    assert let_in(stranger, headers=headers) == OPEN
    assert stranger.post("/sign-out").status_code == 401
    assert stranger.get("/static/base.css/%2e%2e/base.js").status_code == 401


def test_each_kind_of_token_reaches_only_its_own_routes():
    reader, sender, admin = (client(create_token(access, access)) for access in Access)
    routes = every_route(admin.app) - {("POST", "/sign-out")}
    assert let_in(reader) == {route for route in routes if route[0] == "GET"} | OPEN
    assert let_in(sender) == {INTAKE} | OPEN
    assert let_in(admin) == routes


def test_a_browser_writes_only_with_its_own_csrf_token():
    (browser, csrf), (_, another_browsers) = signed_in(), signed_in()
    for headers in {}, {"X-CSRF-Token": another_browsers}:
        assert {method for method, _ in let_in(browser, headers=headers) - OPEN} == {"GET"}
    assert browser.post("/api/v1/tokens", json={"name": "a"}, headers={"X-CSRF-Token": csrf}).status_code == 201
    assert browser.post("/sign-out").status_code == 403
    cookies = dict(browser.cookies)
    assert browser.post("/sign-out", data={"csrf": csrf}).status_code == 303
    assert client(cookies=cookies).get("/health").status_code == 401


def test_a_token_is_stored_hashed_and_revoking_it_signs_its_browsers_out():
    token = gripewatch("token", "create", "a phone").stdout.strip()
    browser, csrf = signed_in(token)
    assert browser.post("/api/v1/tokens", json={"name": "b"}, headers={"X-CSRF-Token": csrf}).status_code == 403
    stored = str([rows(select(func.to_jsonb(table.__table__.table_valued()))) for table in (Token, SignIn)])
    assert not any(secret in stored for secret in (token, *browser.cookies.values()))
    assert "never" not in in_process("token", "list").stdout
    revoke_token("a phone")
    assert browser.get("/health").status_code == client(token).get("/metrics").status_code == 401
    assert "no token named" in in_process("token", "revoke", "a phone", expect=2).stderr


def test_a_sign_in_ends_with_time_or_with_the_main_token():
    cookies = dict(signed_in()[0].cookies)
    assert client(cookies=cookies).get("/health").status_code == 200
    assert client(cookies=cookies, main_token="another").get("/health").status_code == 401
    run(update(SignIn).values(expires_at=SignIn.expires_at - timedelta(days=30)))
    assert client(cookies=cookies).get("/health").status_code == 401


def test_a_link_signs_in_once_and_not_for_long():
    with transaction() as session:
        Address.WEB.record(session, "http://testserver")
    link, browser = one_time_link("/health"), client()
    assert TOKEN not in link
    code_as_cookie = dict.fromkeys(signed_in()[0].cookies, link.rpartition("=")[2])
    assert client(cookies=code_as_cookie).get("/health").status_code == 401
    browser.head(link)
    assert browser.get(link, follow_redirects=True).url.path == "/health"
    assert browser.get(link).headers["Location"] == "/health"
    assert "has been used" in client().get(link).text
    late = one_time_link()
    run(update(SignIn).values(expires_at=SignIn.expires_at - LINK_LIFE))
    assert "run out" in client().get(late).text


@pytest.mark.parametrize("back", ["//example.com", "/\\example.com", "/\t/example.com", "https://example.com", ""])
def test_signing_in_never_leads_to_another_site(back):
    assert client().post("/sign-in", data={"token": TOKEN, "next": back}).headers["Location"] == "/"


def test_who_may_not_sign_in():
    assert client().post("/sign-in", data={"token": create_token("feed", Access.INGEST)}).status_code == 403
    assert client().post("/sign-in", data={"token": TOKEN}, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    assert client().post("/sign-in", data={"token": "x" * 30_000}).status_code == 413


@pytest.mark.parametrize(("url", "secure"), [("https://example.com/ops", True), ("http://127.0.0.1:8000/ops", False)])
def test_the_cookie_is_guarded(url, secure):
    flags = client(public_url=url).post("/ops/sign-in", data={"token": TOKEN}).headers["Set-Cookie"].split("; ")
    assert {"HttpOnly", "SameSite=lax", "Path=/ops"} <= set(flags)
    assert ("Secure" in flags) is secure


def test_sign_in_attempts_are_limited_for_each_address(monkeypatch):
    guesser = client()
    assert [guesser.post("/sign-in", data={"token": "guess"}).status_code for _ in range(11)] == [401] * 10 + [429]
    assert 0 < int(guesser.post("/sign-in", data={"token": TOKEN}).headers["Retry-After"]) <= 300
    neighbour = type(guesser)(guesser.app, client=("192.0.2.1", 1), follow_redirects=False)
    assert neighbour.post("/sign-in", data={"token": TOKEN}).status_code == 303
    later = attempts.monotonic() + 300
    monkeypatch.setattr(attempts, "monotonic", lambda: later)
    assert guesser.post("/sign-in", data={"token": TOKEN}).status_code == 303


def test_guessing_by_header_is_limited_but_locks_no_named_token_out():
    configure()
    caller, named = client(), create_token("feed", Access.INGEST)

    def send(token):
        return caller.request(*INTAKE, json=[], headers=bearer(token)).status_code

    assert {send("stale") for _ in range(101)} == {401}
    assert {send(f"guess {number}") for number in range(99)} == {401}
    assert (send("one more"), send(TOKEN), send(named)) == (429, 429, 202)


@pytest.mark.parametrize("path", ["/sign-in", "/health", "/nothing", "/api/v1/health"])
def test_every_answer_carries_the_security_policy(path):
    for caller in client(), client(TOKEN):
        policy = caller.get(path).headers["Content-Security-Policy"]
        assert all(part in policy for part in ("default-src 'none'", "script-src 'self';", "frame-ancestors 'none'"))
