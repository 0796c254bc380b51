"""A JSON document reads the same through a window far smaller than it."""

import json
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.errors import BadInputError
from producers.files import limits
from producers.json_size import excess_in
from tests.files.samples import NAMES, RECORDS, outline, records_in

MANY = [record | {"id": f"{copy}-{record['id']}"} for copy in range(8) for record in RECORDS]
SHAPES = {
    "a list": [MANY],
    "two lists": [MANY[:15], MANY[15:]],
    "objects one after another": MANY,
    "wrapped, after another list": [{"users": MANY[::-1], "data": MANY, "next": None}],
    "wrapped twice": [{"count": 40, "reviews": {"list": MANY}}],
    "pages one after another": [{"found": MANY[:20]}, {"found": MANY[20:]}],
    "pandas": [{name: dict(enumerate(row[name] for row in MANY)) for name in NAMES}],
}
values = st.recursive(
    st.none() | st.integers() | st.text('"\\[]{},a'),
    lambda inner: st.lists(inner, min_size=1) | st.dictionaries(st.text('"\\[]{},a'), inner, min_size=1),
    max_leaves=10,
)


def window(length):
    return patch.object(limits, "MAX_LINE_LENGTH", length)


def saved(documents, indent=1):
    return "\n".join(json.dumps(document, indent=indent) for document in documents)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_at_every_cut(shape):
    for length in range(200, 330, 13):
        with window(length):
            assert records_in(saved(SHAPES[shape])) == MANY


@given(st.floats(0.1, 1, exclude_max=True), st.sampled_from(["", "x", ",", "]", "}", ":"]), st.sampled_from([None, 1]))
def test_a_fault_is_placed_as_if_it_were_read_whole(where, mark, indent):
    text = saved([{"data": MANY}], indent)
    text = text[: int(where * len(text))] + mark + text[int(where * len(text)) + 1 :]

    def result():
        try:
            return outline(text)
        except BadInputError as error:
            return str(error).partition("export")[2]

    whole = result()
    with window(len(text) // 3):
        assert result() == whole


@pytest.mark.parametrize("limit", ["MAX_JSON_HELD_LENGTH", "MAX_JSON_HELD_VALUES"])
def test_only_what_is_outside_the_list_counts_as_held(limit):
    with window(300), patch.object(limits, limit, 100):
        assert records_in(saved(SHAPES["wrapped twice"])) == MANY
        with pytest.raises(BadInputError, match="outside its list of reviews"):
            records_in(saved(SHAPES["pandas"]))


@given(st.lists(values, min_size=1))
def test_a_bodys_values_are_counted_exactly(value):
    def inside(each):
        children = each.values() if isinstance(each, dict) else each if isinstance(each, list) else ()
        return sum(1 + inside(child) for child in children)

    body, count = json.dumps(value).encode(), inside(value)
    with patch("producers.json_size._BLOCK", 7):
        assert (excess_in(body, count), bool(excess_in(body, count - 1))) == (None, True)
