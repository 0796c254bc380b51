"""The quick, seeded form of `benchmarks.fuzzing`, and bad input that once went wrong."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gripewatch.operations.config import read_config
from gripewatch.operations.evaluating import read_labelled
from models.errors import BadInputError
from models.records import Feature
from producers.search_terms import MAX_SEARCHED_LENGTH, search_terms, text_terms
from tests.files.samples import read
from tests.limits.seeds import CONFIG, FEATURES
from tests.limits.targets import TARGETS

WORDS = [
    *(b"", b"\x00", b"\xff", b"\n", b'"', b"\\", b"-1", b"9" * 30, b"1e999", b"null", b"[]", b"{}", b"~a", b"*first"),
    *(rb"\ud800", rb"\u0000", rb"\UFFFFFFFF", "٣".encode(), "²".encode(), "\u0301".encode()),
]
edits = st.tuples(st.floats(0, 1), st.integers(0, 8), st.sampled_from(WORDS) | st.binary(max_size=4))


@pytest.mark.parametrize("name", TARGETS)
@settings(max_examples=40)
@given(st.integers(0, 1000), st.lists(edits, min_size=1, max_size=3))
def test_damage_gives_a_result_or_a_refusal(name, choice, changes):
    run, seeds = TARGETS[name]
    data = seeds[choice % len(seeds)]
    for where, removed, inserted in changes:
        at = int(where * len(data))
        data = data[:at] + inserted + data[at + removed :]
    run(data)


def test_an_encoding_with_a_nul_is_unknown():
    with pytest.raises(BadInputError, match="not a known encoding"):
        read("text\nSlow\n", encoding="c\0")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("wallet", r'"\UFFFFFFFF"', "too large a number"),
        ("./features.yaml", "~nobody-at-all/features.yaml", "features: is not a usable path"),
        ("~/m", "m" * 5000, "model: is not a usable path"),
        ("team", r'"\ud800"', "holds an escape that is no character"),
    ],
    ids=lambda value: value[:20],
)
def test_a_config_with_an_impossible_value(tmp_path, old, new, message):
    (tmp_path / "features.yaml").write_text(FEATURES)
    (path := tmp_path / "config.yaml").write_text(CONFIG.replace(old, new))
    with pytest.raises(BadInputError, match=message):
        read_config(path)


@pytest.mark.parametrize(
    ("document", "hint"), [('[{"text": "a"},\n]', "trailing comma"), ('// Export\n[{"text": "a"}]', "the comment")]
)
def test_json_that_was_edited_by_hand_is_told_what_to_remove(document, hint):
    with pytest.raises(BadInputError, match=hint):
        read(document)


def test_a_label_whose_accent_is_written_apart_names_its_feature(tmp_path):
    (path := tmp_path / "labelled.jsonl").write_text(r'{"text": "Cold", "complaints": ["Cafe\u0301"]}')
    assert read_labelled(path, None, [Feature("café", "ordering")])[0].truth.complaints == ["café"]


def test_the_longest_review_is_found_by_its_start_and_end_with_few_terms():
    terms = text_terms(" ".join(["first", *(f"{number}abcdefghijklmnop" for number in range(10_000)), "last"]))
    assert search_terms("first last") <= terms
    assert len(terms) < MAX_SEARCHED_LENGTH
