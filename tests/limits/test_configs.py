"""A config or a label set past a limit is refused by the real program, within a cap on memory and time."""

import json

import pytest

from models.config import MAX_APPS
from models.features import MAX_FEATURES
from tests.limits.capped import capped

LOGIN = {"name": "login", "definition": "signing in"}
DOUBLINGS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
PAST = {
    "limit of 2,000,000 bytes": "#" * 2_000_001,
    "holds more than the limit of 500,000 values": "[" + "a," * 900_000 + "]",
    "aliases expand to more than the limit of 500,000 values": DOUBLINGS,
    "limit of 50,000,000 characters": f"a: &a {'x' * 20_000}\nb: &b [{'*a, ' * 500}]\nc: [{'*b, ' * 500}]",
    "the limit is 50 levels": "[" * 1_000_000,
}


@pytest.mark.parametrize("message", PAST)
def test_yaml_past_a_limit_is_refused(tmp_path, message):
    (path := tmp_path / "features.yaml").write_text(PAST[message])
    assert message in capped("score", "-", "--features", path, input="text\nSlow\n", expect=2).stderr


def check(tmp_path, config):
    (tmp_path / "config.yaml").write_text(config)
    return capped("check", tmp_path / "config.yaml", expect=2).stderr


def test_too_many_apps_are_refused(tmp_path):
    (tmp_path / "f.yaml").write_text(json.dumps([LOGIN | {"name": str(number)} for number in range(50)]))
    assert "limit of 10,000 items" in check(tmp_path, f"apps: [&a {{name: a, features: f.yaml}}, {'*a, ' * MAX_APPS}]")


def test_a_label_set_past_a_limit_is_refused(tmp_path):
    many = [LOGIN | {"name": f"feature {number}"} for number in range(MAX_FEATURES + 1)]
    long = {"name": "a" * 101, "definition": "a" * 1001, "runbook": "https://example.com/" + "a" * 8000}
    apps = [{"name": "many", "features": many}, {"name": "long", "features": [long]}]
    assert [line.split(": ")[-1] for line in check(tmp_path, json.dumps({"apps": apps})).splitlines()] == [
        "has more than the limit of 500 items",
        "is longer than the limit of 100 characters",
        "is longer than the limit of 1,000 characters",
        "is longer than the limit of 8,000 characters",
    ]
