"""Whatever is sent, the answer is a result or an error of the one shape."""

import random
from datetime import UTC, datetime

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from sqlalchemy import select

from gripewatch.demo.reviews import LOGIN_COMPLAINTS, complaint, ordinary_history
from gripewatch.operations.importing import app_id_of
from gripewatch.web.app import create_app
from gripewatch.web.errors import ErrorBody
from models.tables.incidents import StoredIncident
from models.tables.reviews import StoredReview
from tests.pipeline import HOOK, ago, configure, push, rows, score_all
from tests.running import TOKEN
from tests.web.client import AS_BROWSER, bearer, client
from workers.alerting.watch import watch_app

EXAMPLES = 6


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "field"),
    [
        ("GET", "/api/v1/nothing", None, 404, None),
        ("PUT", "/api/v1/health", None, 405, None),
        ("GET", "/api/v1/apps/a%00b/backtest", None, 404, None),
        ("GET", f"/api/v1/apps/{'x' * 10_000}/backtest", None, 404, None),
        ("GET", "/api/v1/apps/wallet/failed-reviews?limit=0", None, 422, "limit"),
        ("GET", "/api/v1/apps/wallet/failed-reviews?cursor=%00", None, 422, "cursor"),
        ("POST", "/api/v1/tokens", "{", 400, None),
        ("POST", "/api/v1/tokens", "[" * 100_000, 400, None),
        ("POST", "/api/v1/tokens", '{"name": "a", "access": "all"}', 422, "access"),
        ("POST", "/api/v1/tokens", '{"name": "a\\u0000"}', 422, "name"),
        ("POST", "/api/v1/tokens", '{"name": "a", "\\ud800": 1}', 422, "\\ud800"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_an_error_names_its_cause(database, method, path, body, status, field):
    configure()
    answer = client(TOKEN).request(method, path, content=body, headers={"Content-Type": "application/json"})
    error = ErrorBody.model_validate(answer.json()).error
    assert (answer.status_code, [fault.field for fault in error.faults]) == (status, [field] if field else [])
    assert 0 < len(error.message) <= 1001


def test_json_sent_as_a_form_is_told_what_it_lacks(database):
    answer = client(TOKEN).post("/api/v1/tokens", data={'{"name": "a"}': ""})
    assert (answer.status_code, "Content-Type" in answer.text) == (415, True)


def test_a_browser_gets_a_page_and_the_name_in_it_stays_text(database):
    answer = client(TOKEN).get("/apps/<img src=x>/backtest", headers=AS_BROWSER)
    assert (answer.status_code, answer.headers["Content-Type"]) == (404, "text/html; charset=utf-8")
    assert "no app named &#39;&lt;img src=x&gt;&#39;" in answer.text


def test_an_unforeseen_failure_keeps_the_shape_and_tells_nothing(database, monkeypatch, caplog):
    caplog.set_level("INFO", "gripewatch")
    monkeypatch.setattr("gripewatch.web.api.health.health", lambda: {}["a secret"])
    answer = client(TOKEN, raise_server_exceptions=False).get("/api/v1/health")
    assert [record.fields["status"] for record in caplog.records if record.message == "request"] == [500]
    assert (answer.status_code, "Content-Security-Policy" in answer.headers) == (500, True)
    assert "secret" not in ErrorBody.model_validate(answer.json()).error.message


def test_schemathesis_finds_no_server_error(database, receiver):
    configure(top={"channels": [HOOK | {"url": receiver.url}]})
    chance = random.Random(0)
    push(ordinary_history(chance, datetime.now(UTC), days=10, per_day=20))
    push([complaint(chance, ago(minutes=minutes), LOGIN_COMPLAINTS, "4.2.0") for minutes in range(15)])
    score_all()
    watch_app(app_id_of("wallet"))
    # Made-up names would stop at a 404, so most cases get real ones.
    real = {
        "app": "wallet",
        "feature": "login",
        "channel": "oncall",
        "version": 1,
        "incident_id": str(rows(select(StoredIncident.id))[0]),
        "review_id": rows(select(StoredReview.id))[0],
    }
    app = create_app(TOKEN)
    schema = schemathesis.openapi.from_dict(app.openapi())
    schema.app = app
    # Reads go first, while the writes have changed nothing.
    for operation in sorted((each.ok() for each in schema.get_all_operations()), key=lambda each: each.method != "get"):
        statuses = fuzz(operation, GenerationMode.POSITIVE, real)
        if operation.query or operation.body:
            statuses |= fuzz(operation, GenerationMode.NEGATIVE, real)
        assert statuses - {404} or operation.label == "DELETE /api/v1/tokens/{name}", operation.label


def fuzz(operation, mode, real):
    """The statuses that came back."""
    statuses = set()

    @settings(max_examples=EXAMPLES if operation.query or operation.body else 3, phases=[Phase.generate])
    @given(operation.as_strategy(mode), st.sampled_from([real, real, real, {}]))
    def check(case, names):
        case.path_parameters |= {name: names[name] for name in names.keys() & case.path_parameters.keys()}
        answer = case.call(headers=bearer(), timeout=120)
        assert answer.status_code < 500, answer.text
        if answer.status_code >= 400:
            ErrorBody.model_validate(answer.json())
        statuses.add(answer.status_code)

    check()
    return statuses
