import json
import random
from datetime import timedelta

import pytest
import yaml
from sqlalchemy import func, select

from gripewatch.demo.reviews import LOGIN_COMPLAINTS, complaint, ordinary_history
from gripewatch.operations.config import OnEdits, apply_config, create_app
from gripewatch.operations.corrections import correct
from gripewatch.operations.first_use.label_sets import kinds, starter_features
from gripewatch.operations.importing import app_id_of
from gripewatch.operations.incidents import close, list_incidents
from gripewatch.operations.label_sets import edit_features, features_file, labels_of, roll_back
from gripewatch.operations.preview import warnings_about
from models.config import Config
from models.errors import BadInputError
from models.features import FeatureConfig
from models.records import ScorerChoice
from models.tables.apps import App, LabelSet
from models.tables.scores import StoredComplaint
from tests.labels.support import CRASH, FEATURES, LOGIN, changed, complaints_in, number_of, renamed
from tests.pipeline import HOOK, ago, configure, notice_types, push, rows, score_all
from tests.running import gripewatch, in_process
from workers.alerting.watch import watch_app


@pytest.fixture(autouse=True)
def _wallet(database):
    configure(features=FEATURES)


def settle():
    score_all()
    watch_app(app_id_of("wallet"))


def outage(hours_ago):
    chance = random.Random(0)
    return [complaint(chance, ago(hours=hours_ago) + timedelta(minutes=n), LOGIN_COMPLAINTS, "5.0") for n in range(20)]


def config_with(features, **app):
    return {"apps": [{"name": "wallet", "features": features, "channels": ["oncall"]} | app], "channels": [HOOK]}


def edit(features):
    return edit_features("wallet", [FeatureConfig(**each) for each in features], labels_of("wallet").version)


def definitions():
    return [each.definition for each in labels_of("wallet").features]


def test_a_change_that_doubles_a_features_complaints_causes_no_page():
    texts = ["I forgot my password and cannot sign in.", "The battery drains within an hour.", "It eats my battery."]
    texts += ["Great app.", "Love it."]
    reviews = [{"text": texts[n % 5], "created_at": ago(minutes=20 * n + 1)} for n in range(72 * 20)]
    old, recent = reviews[72:], reviews[:72]
    push(old)
    settle()

    def count(feature):
        active = (
            select(func.count())
            .select_from(StoredComplaint)
            .join(LabelSet, LabelSet.id == StoredComplaint.label_set_id)
        )
        return rows(active.where(LabelSet.state == "active", StoredComplaint.feature == feature))[0]

    before = count("login")
    wider = changed("login", definition="battery drain, or signing in with a password")
    configure(features=renamed("login", "battery and login", wider))
    push(recent)
    watch_app(app_id_of("wallet"))
    settle()
    assert count("battery and login") >= 2 * before > 0
    assert notice_types() == []
    push([{"text": f"My battery drains, day {n}.", "created_at": ago(minutes=n)} for n in range(40)])
    settle()
    assert notice_types() == ["incident.opened"]  # so the silence was not blindness


def test_a_dry_run_shows_moved_reviews_and_changed_pages_and_applies_nothing(tmp_path):
    push(ordinary_history(random.Random(1), ago(minutes=1), 20, per_day=20) + outage(200))
    score_all()
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config_with(FEATURES[2:])))
    (preview,) = json.loads(gripewatch("apply", tmp_path / "config.yaml", "--dry-run", "--json").stdout)["apps"]
    login = next(move for move in preview["moves"] if move["feature"] == "login")
    assert preview["changes"] == ["removed crashes", "removed login"]
    assert login["lost"] == login["before"] >= 20
    assert len(login["lost_examples"]) == 3
    assert ["login" in page["features"] for page in preview["pages_vanishing"]] == [True]
    assert labels_of("wallet").version == 1

    twins = [*FEATURES, {"name": "sign-in", "definition": "logging in to the account"}]
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config_with(twins)))
    shown = in_process("apply", tmp_path / "config.yaml", "--dry-run").stdout
    assert "'login' and 'sign-in' overlap" in shown
    assert "reviews would move" in shown
    assert "'login' and 'sign-in' overlap" in in_process("apply", tmp_path / "config.yaml").stderr


def test_a_renamed_feature_keeps_its_incident_and_its_route_there_and_back():
    configure(features=FEATURES, channels=[{"channel": "oncall", "features": ["login"]}])
    push(ordinary_history(random.Random(1), ago(minutes=1), 10, per_day=20) + outage(2))
    settle()
    for change, name in (
        (lambda: edit(renamed("login", "sign-in")), "sign-in"),
        (lambda: roll_back("wallet", 1), "login"),
    ):
        change()
        settle()
        assert [(each["state"], each["lead"]) for each in list_incidents("wallet", 5)] == [("open", name)]
        assert rows(select(App.subscriptions).filter_by(name="wallet"))[0][0]["features"] == [name]
    assert notice_types().count("incident.opened") == 1


def test_an_edit_is_never_overwritten_unasked():
    edited, from_file = changed("login", definition="logging in"), changed("crashes", definition="it crashes")
    edit(edited)
    assert "were edited, and stay so" in configure(features=FEATURES)[0]
    with pytest.raises(BadInputError, match="--overwrite-edits"):
        configure(features=from_file)
    apply_config(Config.model_validate(config_with(from_file)), OnEdits.KEEP)
    assert definitions() == [each["definition"] for each in edited]
    assert labels_of("wallet").differs_from_file

    downloaded = yaml.safe_load(features_file(labels_of("wallet").features))["features"]
    assert "edited" not in configure(features=downloaded)[0]
    edit(FEATURES)
    apply_config(Config.model_validate(config_with(from_file)), OnEdits.OVERWRITE)
    assert definitions() == [each["definition"] for each in from_file]


@pytest.mark.parametrize("change", [{"definition": "logging in"}, {"runbook": "https://example.com/login"}])
def test_one_persons_edit_does_not_undo_anothers(change):
    edit(changed("login", **change))
    with pytest.raises(BadInputError, match="changed since version 1"):
        edit_features("wallet", [FeatureConfig(**each) for each in FEATURES[:1]], 1)


def test_an_app_that_no_file_made_is_not_paused_by_one():
    create_app("by hand", [FeatureConfig(**FEATURES[0])])
    configure(features=FEATURES)
    push([{"text": CRASH, "created_at": ago(hours=1)}], "by hand")
    score_all()
    assert complaints_in(CRASH) == ["crashes"]


def test_the_labels_commands():
    assert "only one version" in in_process("labels", "roll-back", "wallet", expect=2).stderr
    edit(FEATURES[:2])
    in_process("labels", "roll-back", "wallet")
    assert "added Project Otter" in in_process("labels", "history", "wallet").stdout.splitlines()[1]
    assert yaml.safe_load(gripewatch("labels", "show", "wallet").stdout) == {"features": FEATURES}


def test_no_shipped_label_set_overlaps_and_two_are_large():
    assert {kind: warnings_about(starter_features(kind), ScorerChoice()) for kind in kinds()} == {
        k: [] for k in kinds()
    }
    assert all(40 <= len(starter_features(kind)) <= 50 for kind in ("video-meetings", "note-taking"))


@pytest.mark.parametrize("how", ["reworded", "struck out", "struck out of a false page"])
def test_an_incidents_complaints_do_not_page_again_under_another_name(how):
    push(ordinary_history(random.Random(1), ago(minutes=1), 10, per_day=15) + outage(2))
    settle()
    if how == "reworded":
        edit(renamed("login", "dark theme", changed("login", definition="the colours of the dark theme")))
    else:
        if how.endswith("false page"):
            close(list_incidents("wallet", 1)[0]["id"], as_false=True)
        recent = select(StoredComplaint.review_id).where(StoredComplaint.counted_at > ago(hours=3))
        for review_id in rows(recent.filter_by(feature="login")):
            correct("wallet", review_id, "login", False)
        watch_app(app_id_of("wallet"), even_if_unchanged=True)
    push([{"text": "This is awful, I hate it.", "rating": 1, "created_at": ago(minutes=9)}])
    settle()
    assert notice_types().count("incident.opened") == 1
    push([{"text": f"{CRASH} Day {n}.", "created_at": ago(minutes=n)} for n in range(8)])
    settle()
    assert notice_types().count("incident.opened") == 2  # so the silence was not blindness


def test_a_new_feature_does_not_page_for_an_incident_that_is_over():
    edit(FEATURES[:1])
    push(ordinary_history(random.Random(1), ago(minutes=1), 12, per_day=20) + outage(60))
    settle()
    before = notice_types()
    assert before == ["incident.opened", "incident.resolved"]
    edit(FEATURES)
    settle()
    push([{"text": LOGIN, "created_at": ago(minutes=9)}])
    settle()
    assert notice_types() == before
    push([{"text": f"{LOGIN} Day {n}.", "created_at": ago(minutes=n)} for n in range(12)])
    settle()
    assert notice_types() == [*before, "incident.opened"]


@pytest.mark.parametrize("between", [score_all, lambda: None], ids=["after the first took over", "before"])
def test_a_feature_renamed_twice_keeps_its_corrections_and_its_route_through_a_restart(between):
    routes = [{"channel": "oncall", "features": ["login"]}]
    configure(features=FEATURES, channels=routes)
    push([{"text": CRASH, "created_at": ago(days=2)}])
    correct("wallet", number_of(CRASH), "login", True)
    edit(once := renamed("login", "sign-in"))
    between()
    edit(renamed("sign-in", "access", once))
    score_all()
    assert complaints_in(CRASH) == ["access", "crashes"]
    configure(features=FEATURES, channels=routes)
    assert rows(select(App.subscriptions).filter_by(name="wallet"))[0][0]["features"] == ["access"]
    roll_back("wallet", 1)
    score_all()
    assert complaints_in(CRASH) == ["crashes", "login"]
