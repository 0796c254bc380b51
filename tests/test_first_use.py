import json
import re
from datetime import timedelta
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from gripewatch.cli import first_use
from gripewatch.operations.config import read_config
from gripewatch.operations.first_use.label_sets import kinds
from models.errors import BadInputError, GripewatchError
from models.features import load_features
from producers.stores.app_ids import app_in_url
from tests.running import in_process
from tests.stores.fakes import FAKES, FakeAppleFeed, FakePlayApi

PLAY = "https://play.google.com/store/apps/details?id=com.example.wallet&hl=pt_BR"
APPLE = "https://apps.apple.com/gb/app/example-wallet/id1000000001?see-all=reviews"
STEAM = "https://store.steampowered.com/app/1000001/Cave_Diver/"
CONFIG = Path("gripewatch.yaml")

commands = typer.Typer()
commands.command()(first_use.init)
commands.command()(first_use.check)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def fakes():
    started = {kind: kind() for kind in FAKES}
    yield started
    for fake in started.values():
        fake.close()


def run(*arguments, answers=None):
    return CliRunner().invoke(commands, arguments, input=answers)


def init(*arguments, answers=None):
    result = run("init", *arguments, answers=answers)
    assert result.exception is None
    return read_config(CONFIG).apps[0]


def check(*sources, subscriptions=("oncall",), url="http://127.0.0.1:9000/hook"):
    features = [{"name": "login", "definition": "signing in"}]
    app = {"name": "wallet", "features": features, "sources": sources, "channels": subscriptions}
    CONFIG.write_text(
        json.dumps({"apps": [app], "channels": [{"name": "oncall", "type": "webhook", "url": url}]}, indent=1)
    )
    return run("check")


@pytest.mark.parametrize(
    ("url", "found"),
    [
        (PLAY, ("google-play", "com.example.wallet")),
        (
            "play.google.com/store/apps/details/Wallet?hl=en&id=com.example.wallet",
            ("google-play", "com.example.wallet"),
        ),
        (APPLE, ("app-store", "1000000001")),
        ("https://itunes.apple.com/app/id1000000001", ("app-store", "1000000001")),
        ("https://appstoreconnect.apple.com/apps/1000000001/distribution", ("app-store", "1000000001")),
        (STEAM, ("steam", "1000001")),
        ("https://play.google.com/store/apps/dev?id=123", None),
        ("https://example.invalid/app/id1000000001", None),
    ],
)
def test_an_app_is_found_in_a_pasted_url(url, found):
    assert app_in_url(url) == found


def test_init_chooses_the_stores_own_apis_unless_told_otherwise():
    app = init(PLAY, APPLE)
    assert [(each.type, each.app) for each in app.sources] == [
        ("google-play-api", "com.example.wallet"),
        ("app-store-connect", "1000000001"),
    ]
    assert app.name == "example-wallet"
    assert "transfers" in [each.name for each in app.features]
    result = run("check")
    assert result.stdout.count("cannot read the file") == 2
    assert "nobody would be paged" in result.stdout


def test_what_init_leaves_commented_out_is_valid_too():
    init(PLAY, APPLE)
    CONFIG.write_text(re.sub(r"(?m)^( *)# (?=[ #-]|[a-z_]+:)", r"\1", CONFIG.read_text()))
    app = read_config(CONFIG).apps[0]
    assert (len(app.sources), [each.channel for each in app.channels]) == (4, ["oncall"])


def test_init_takes_options_in_place_of_questions():
    hook = "http://127.0.0.1:9000/hook?a=1#b"
    types = ["--type", "apple-feed", "--type", "google-play-pages"]
    app = init(PLAY, APPLE, *types, "--storefronts", "us,no", "--name", "My Wallet", "--webhook", hook)
    assert (app.name, app.sources[0].languages, app.sources[1].storefronts) == ("My Wallet", ["pt"], ["us", "no"])
    assert read_config(CONFIG).channels[0].url == hook


def test_a_keys_path_holds_wherever_the_config_is_written(tmp_path):
    (tmp_path / "config").mkdir()
    run("init", APPLE, "--key", "my: key.p8", "--key-id", "KEY123", "-o", "config/app.yaml")
    (source,) = read_config(Path("config/app.yaml")).apps[0].sources
    assert (source.key.file, source.key_id, source.issuer_id) == (str(tmp_path / "my: key.p8"), "KEY123", None)


def test_init_asks_in_a_terminal(monkeypatch):
    monkeypatch.setattr(first_use, "_in_terminal", lambda: True)
    app = init(APPLE, answers="purse\nspaceship\ntravel\napple-feed\nde fr\n\n")
    assert (app.name, app.sources[0].type, app.sources[0].storefronts) == ("purse", "apple-feed", ["de", "fr"])
    assert "booking" in [each.name for each in app.features]


def test_init_guesses_the_kind_from_an_export():
    Path("Corner Shop.csv").write_text("content,score\nMy order never came,1\nCheckout is slow,2\nNice,9\n")
    result = run("init", "Corner Shop.csv")
    app = read_config(CONFIG).apps[0]
    assert (app.sources, "delivery" in [each.name for each in app.features]) == ([], True)
    assert "gripewatch import corner-shop 'Corner Shop.csv'" in result.stderr


@pytest.mark.parametrize("kind", kinds())
def test_each_starter_label_set_is_a_features_file(kind):
    init(STEAM, "--kind", kind)
    assert len(load_features(Path("cave-diver-features.yaml"))) >= (8 if kind == "general" else 14)


@pytest.mark.parametrize("existing", ["gripewatch.yaml", "cave-diver-features.yaml"])
def test_init_never_overwrites(existing):
    Path(existing).write_text("mine")
    assert isinstance(run("init", STEAM).exception, BadInputError)
    assert {path.name: path.read_text() for path in Path().iterdir()} == {existing: "mine"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["https://example.invalid/app"], "neither a file nor an app's page"),
        ([PLAY, "--type", "apple-feed"], "choose from google-play-api, google-play-pages"),
        ([PLAY, "--languages", "en"], "--type google-play-pages"),
        (["https://apps.apple.com/app/id1", "--type", "apple-feed"], "--storefronts"),
        ([APPLE, "--type", "apple-feed", "--storefronts", "usa"], "two-letter"),
        ([PLAY, APPLE, "--key", "key.p8"], "cannot serve both"),
        ([PLAY, "--kind", "spaceship"], "banking"),
        ([PLAY, "--name", "../up"], "--name must be"),
        ([PLAY, "--webhook", "oncall"], "--webhook must be a URL"),
        ([PLAY, "-o", "missing/config.yaml"], "No such file"),
    ],
)
def test_init_names_what_is_wrong_and_writes_nothing(arguments, cause):
    error = run("init", *arguments).exception
    assert isinstance(error, BadInputError)
    assert cause in str(error)
    assert list(Path().iterdir()) == []


def test_check_reads_one_page_of_each_source_without_servers(fakes, tmp_path):
    for fake in fakes.values():
        fake.fill(300, apart=timedelta(minutes=1))
    result = check(*(fake.source(tmp_path) for fake in fakes.values()))
    assert result.exception is None
    assert result.stdout.count("the newest review is from") == 5
    assert "pages go to oncall" in result.stdout
    assert [len(fake.requests) for fake in fakes.values()] == [1] * 5


def test_check_fails_on_a_refused_key_and_still_tries_the_rest(fakes, tmp_path):
    result = check(fakes[FakePlayApi].source(tmp_path, owner="stranger"), fakes[FakeAppleFeed].source(tmp_path))
    assert type(result.exception) is GripewatchError
    assert re.search(r"failed .*Google refused the key.*\nwarning .*apple-feed.*no reviews", result.stdout)


def test_check_leaves_a_throttling_store_alone(fakes, tmp_path):
    feed = fakes[FakeAppleFeed]
    feed.fail("throttle")
    result = check(feed.source(tmp_path) | {"storefronts": ["us", "gb"]})
    assert (len(feed.requests), "not tried" in result.stdout) == (1, True)


@pytest.mark.parametrize("subscriptions", [[], [{"channel": "oncall", "severities": ["info"]}]])
def test_check_says_if_nobody_would_be_paged(subscriptions):
    result = check(subscriptions=subscriptions)
    assert (result.exit_code, "nobody would be paged" in result.stdout) == (0, True)


def test_check_fails_on_a_channels_missing_secret():
    result = check(url={"env": "GRIPEWATCH_TEST_UNSET"})
    assert (result.exit_code, "GRIPEWATCH_TEST_UNSET is empty or not set" in result.stdout) == (1, True)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ({"type": "stream", "app": "1"}, "type: 'stream' is unknown; did you mean steam"),
        ({"type": "google-play-api", "app": PLAY}, "needs `key`"),
        ({"type": "google-play-api", "app": PLAY, "key": "hunter2"}, "key: a secret is not written here"),
        ({"type": "google-play-pages", "app": PLAY, "languages": "en", "storefronts": "us"}, "not take `storefronts`"),
        ({"type": "apple-feed", "app": PLAY, "storefronts": "us"}, "app: is an app on google-play"),
        ({"type": "apple-feed", "app": "1", "storefronts": ["us", "UK"]}, "storefronts[1]: the United Kingdom's"),
        ({"type": "steam", "app": "../1"}, "app: must be the app's id or the URL"),
        ({"type": "steam", "app": "1", "base_url": "http://example.invalid"}, "base_url: must be a URL that starts"),
        ({"type": "steam", "app": "1", "base_url": "https://me:hunter2@example.invalid"}, "no user, password"),
        ({"type": "steam", "app": "1", "every_minutes": "0"}, "every_minutes: must be greater"),
    ],
)
def test_a_bad_source_is_named_with_its_line(source, cause):
    app = {"name": "wallet", "features": [{"name": "login", "definition": "signing in"}], "sources": [source]}
    CONFIG.write_text(json.dumps({"apps": [app]}, indent=1))
    with pytest.raises(BadInputError, match=r"gripewatch.yaml, line \d\d: apps\[0\].sources\[0\]") as raised:
        read_config(CONFIG)
    assert cause in str(raised.value)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("top", "cause"),
    [
        ("channels: [{name: a, type: alertmanager, urls: [{env: UNSET}]}]", "UNSET is empty or not set"),
        ("channels: [{name: a, type: webhook, url: {env: WORD}}]", "must be a URL"),
        ("channels: [{name: a, type: webhook, url: 'http://127.0.0.1:9', secret: {env: WORD}}]", "whsec_"),
        ("heartbeat: {url: {env: UNSET}}", "UNSET is empty or not set"),
    ],
)
def test_check_fails_on_a_secret_that_cannot_work(tmp_path, top, cause):
    (path := tmp_path / "config.yaml").write_text(f"apps: []\n{top}\n")
    done = in_process("check", path, env={"WORD": "hunter2"}, expect=1)
    assert cause in done.stdout
    assert "hunter2" not in done.stdout + done.stderr
