import pytest
from sqlalchemy import select

from gripewatch.operations.config import read_config
from models.errors import BadInputError
from models.features import load_features
from models.records import Feature
from models.tables.apps import App, Channel
from tests.pipeline import rows
from tests.running import gripewatch, in_process

FEATURES = "features:\n  - name: login\n    definition: signing in\n"
CONFIG = """apps:
  - name: wallet
    features: features.yaml
    sources: []
    channels: [oncall]
channels:
  - name: oncall
    type: webhook
    url: http://127.0.0.1:9000/hook
"""


@pytest.fixture
def write(tmp_path):
    def write(config=CONFIG, features=FEATURES):
        (tmp_path / "features.yaml").write_text(features)
        (tmp_path / "config.yaml").write_text(config)
        return tmp_path / "config.yaml"

    return write


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "channels: [oncall]",
            "channels: [oncal]",
            r"line 5: apps\[0\].channels\[0\]: there is no channel named 'oncal'",
        ),
        ("    features:", "    featurs:", r"line 3: apps\[0\].featurs: is not a known key; did you mean 'features'"),
        ("features.yaml", "gone.yaml", r"line 3: apps\[0\].features: there is no file .*gone.yaml"),
        ("name: wallet", "name: a/b", r"line 2: apps\[0\].name: must be up to 100 characters"),
        ("type: webhook", "type: pigeon", r"line [78]: channels\[0\].*'pigeon'"),
        ("http://127.0.0.1:9000/hook", "ftp://x", r"line 9: channels\[0\].url: must be a URL"),
        ("http://127", "http://me:hunter2@127", r"line 9: channels\[0\].url: holds a password"),
        ("sources: []", "sources: [{type: myspace, app: x}]", r"line 4: apps\[0\].sources\[0\].type: 'myspace'"),
        ("http://127.0.0.1:9000/hook", "{env: 'https://hunter2'}", r"line 9: channels\[0\].url.env: takes the name"),
        ("sources: []", "scorer: magic", r"line 4: apps\[0\].scorer: There is no scorer named 'magic'"),
        ("sources: []", "scorer: {name: reference, template: '{foo}'}", r"line 4: apps\[0\].scorer: The template"),
        ("sources: []", "false_pages_per_month: 0", r"line 4: apps\[0\].false_pages_per_month: must be greater than 0"),
        ("sources: []", "name: again", "line 4: 'name' is given twice"),
        ("sources: []", "sources: [", "line [4-6]: not valid YAML"),
        ("    sources", "\tsources", "line 4: not valid YAML.*not tabs"),
        (
            "apps:\n",
            "apps:\n  - {name: Wallet, features: features.yaml}\n",
            r"line 3: apps\[1\].name: there is already",
        ),
        (CONFIG, "", "the file is empty"),
        (CONFIG, "- a", "line 1: the top level: must be a mapping"),
    ],
)
def test_a_wrong_config_names_the_file_the_place_and_the_cause(write, old, new, message):
    with pytest.raises(BadInputError, match=f"config.yaml.*{message}") as raised:
        read_config(write(CONFIG.replace(old, new)))
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ("features:\n  - name: login\n", r"line 2: features\[0\].definition: is missing"),
        (FEATURES + "  - {name: Login, definition: again}", r"line 4: features\[1\].name: there is already"),
        (FEATURES + "  - {name: ' ', definition: blank}", r"line 4: features\[1\].name: must not be empty"),
        (FEATURES + "  - {name: b, definition: b, was: login}", r"line 4: features\[1\].was: 'login' is still"),
        (FEATURES + "  - name: b\n    definition: sync: all of it", "line 5: .*put quotes"),
        (FEATURES + '  - {name: "a\\0", definition: b}', "line 4: holds an escape"),
        ("features: []", "line 1: features: must not be empty"),
        ("features: &a [*a]", "nested too deeply"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "aliases expand"),
    ],
)
def test_a_wrong_features_file_is_named_itself(write, features, message):
    with pytest.raises(BadInputError, match=f"features.yaml.*{message}"):
        read_config(write(features=features))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_features_read_the_same_however_they_were_saved_and_names_stay_text(tmp_path, encoding):
    text = "features:\n- name: no\n  definition: >\n    café\n    au lait\n- {name: 1.10, definition: 404}\n"
    (path := tmp_path / "features.yaml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert load_features(path) == [Feature("no", "café au lait"), Feature("1.10", "404")]


def test_nothing_of_a_wrong_file_is_applied(database, write):
    wrong = CONFIG.replace("channels:\n", "  - name: second\nchannels:\n")
    assert "line 6" in in_process("apply", write(wrong), expect=2).stderr
    assert rows(select(App)) == rows(select(Channel)) == []


def test_a_secret_never_reaches_a_table(database, write):
    path = write(CONFIG.replace("http://127.0.0.1:9000/hook", "{env: HOOK_URL}"))
    gripewatch("apply", path, env={"HOOK_URL": "http://127.0.0.1/hunter2"})
    (settings,) = rows(select(Channel.settings))
    assert "HOOK_URL" in str(settings)
    assert "hunter2" not in str(settings)
