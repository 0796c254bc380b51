from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workers.scoring.language import detect_language
from workers.scoring.passages import split_passages

ANY_TEXT = st.lists(st.text(st.characters()) | st.sampled_from([" but ", ". ", "\n", "word " * 30, "x" * 300])).map(
    "".join
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Love the editor, but sync is broken", ["Love the editor,", "but sync is broken"]),
        ("Slow. It hangs too.", ["Slow. It hangs too."]),
        ("Great app. Slow. It hangs too.", ["Great app.", "Slow. It hangs too."]),
        ("The button is all butter", ["The button is all butter"]),
        ("Très pratique mais trop lent", ["Très pratique", "mais trop lent"]),
        ("a" * 150 + ". " + "b, " * 50, ["a" * 150 + ".", ("b, " * 50).strip()]),
    ],
)
def test_where_a_review_is_cut(text, expected):
    assert [text[start:end] for start, end in split_passages(text)] == expected


@given(ANY_TEXT)
def test_passages_are_short_in_order_and_lose_no_word(text):
    spans = split_passages(text)
    assert all(0 <= end - start <= 240 for start, end in spans)
    assert all(first[1] <= second[0] for first, second in pairwise(spans))
    if len(text) <= 8_000 and len(spans) < 40:
        assert "".join("".join(text[start:end] for start, end in spans).split()) == "".join(text.split())


@given(ANY_TEXT)
def test_any_text_has_a_short_language_code_or_none(text):
    assert len(detect_language(text) or "") <= 3


@pytest.mark.parametrize(("text", "code"), [("👍👍", None), ("123", None), ("האפליקציה לא עובדת בכלל", "he")])
def test_language(text, code):
    assert detect_language(text) == code
