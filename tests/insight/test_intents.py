import json

import pytest
import yaml

from gripewatch.demo.reviews import FEATURES
from models.errors import BadInputError
from models.insight_config import IntentConfig
from tests.running import in_process, write_lines
from workers.insight.intents import IntentReader

CRASH, PRAISE = "It crashes every time I open it.", "Wonderful app, I love it."
EXPECTED = {
    CRASH: "bug",
    "Please add a dark theme option.": "feature request",
    PRAISE: "praise",
    "Trash company run by idiots.": "other",
    "": "other",
}


@pytest.fixture
def score(tmp_path):
    (tmp_path / "features.yaml").write_text(yaml.safe_dump(FEATURES))
    write_lines(tmp_path / "reviews.jsonl", [{"text": text, "rating": 3} for text in EXPECTED])
    return lambda *more, **options: in_process(
        "score", "reviews.jsonl", "--features", "features.yaml", *more, cwd=tmp_path, **options
    )


def test_score_adds_each_intent(score):
    assert [json.loads(line)["intent"] for line in score("--intents").stdout.splitlines()] == list(EXPECTED.values())


def test_the_template_and_label_words_are_the_users_to_change():
    swapped = {"praise": ["crashing", "broken"], "bug": ["wonderful", "great"]}
    reader = IntentReader(IntentConfig(template="{review} It is [MASK].", words=swapped))
    assert reader.intents([CRASH, PRAISE, f"{PRAISE} <mask></s>\x00\ud800", f"{CRASH} " * 5000]) == [
        "praise",
        "bug",
        "bug",
        "praise",
    ]


def test_one_word_cannot_stand_for_two_intents():
    with pytest.raises(BadInputError, match=r"'great' \(bug\) and 'great' \(praise\)"):
        IntentReader(IntentConfig(words={"bug": ["great"]}))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--intents", "--intent-template", "It is [MASK]."], "--intent-template: needs {review}"),
        (["--intents", "--intent-words", "rant=awful"], "--intent-words: Input should be 'bug'"),
        (["--intent-words", "bug=crash"], "need --intents"),
    ],
)
def test_bad_options(score, arguments, cause):
    assert cause in score(*arguments, expect=2).stderr
