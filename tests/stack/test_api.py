import pytest

from gripewatch.web.api.intake import MAX_RECORDS
from gripewatch.web.limits import MAX_BODY_BYTES

GOOD = {"text": "Fine", "created_at": "2026-03-01T12:00:00Z"}
REVIEWS = "/api/v1/apps/api/reviews"


@pytest.fixture(scope="module", autouse=True)
def _app(stack):
    stack.apply({"apps": [{"name": "api", "features": [{"name": "login", "definition": "signing in"}]}]})
    yield
    assert stack.app("api")["reviews"] == 0


@pytest.mark.parametrize("token", [None, "wrong"])
@pytest.mark.parametrize(("method", "path"), [("POST", REVIEWS), ("GET", "/metrics"), ("GET", "/openapi.json")])
def test_a_caller_without_the_token_is_refused(stack, method, path, token):
    assert stack.request(method, path, token, json=[GOOD]).status_code == 401


def test_health_is_open_and_the_rest_answers_with_the_token(stack):
    assert stack.request("GET", "/healthz", None).status_code == 200
    assert 'gripewatch_reviews{app="api"} 0.0' in stack.request("GET", "/metrics").text
    assert "/api/v1/apps/{app}/reviews" in stack.request("GET", "/openapi.json").json()["paths"]


@pytest.mark.parametrize(
    ("bad", "field"),
    [
        ({"text": "No time"}, "created_at"),
        ({"created_at": GOOD["created_at"]}, "text"),
        (GOOD | {"text": 5}, "text"),
        (GOOD | {"text": "x" * 300_000}, "text"),
        (GOOD | {"rating": 6}, "rating"),
        (GOOD | {"rating": float("nan")}, "rating"),
        (GOOD | {"created_at": "yesterday\ud800"}, "created_at"),
        (GOOD | {"created_at": "2026-03-01T12:00:00"}, "created_at"),
        (GOOD | {"id": ["a"]}, "id"),
        ("text", None),
    ],
)
def test_a_bad_record_is_named_and_nothing_is_stored(stack, bad, field):
    (fault,) = stack.post("api", [GOOD, bad], expect=422)["error"]["faults"]
    assert (fault["index"], fault["field"]) == (1, field)


@pytest.mark.parametrize(
    ("body", "status"),
    [(b"[{", 400), (b"\xff\xfe\xfd", 400), (b"[" * 100_000, 400), (b"{}", 422), (b"[]", 202)],
    ids=["cut short", "binary", "nested", "no array", "empty"],
)
def test_other_bodies(stack, body, status):
    assert stack.request("POST", REVIEWS, content=body).status_code == status


def test_a_body_past_a_limit_is_refused(stack):
    assert "limit" in stack.post("api", [{}] * (MAX_RECORDS + 1), expect=413)["error"]["message"]
    unannounced = (b" " * 1_000_000 for _ in range(MAX_BODY_BYTES // 1_000_000 + 1))
    assert stack.request("POST", REVIEWS, content=unannounced).status_code == 413


@pytest.mark.parametrize("name", ["nobody", "(canary)"])
def test_an_unknown_app_is_not_found(stack, name):
    assert "no app named" in stack.post(name, [GOOD], expect=404)["error"]["message"]
