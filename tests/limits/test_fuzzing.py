"""The quick, seeded form of `benchmarks.fuzzing`, and what the long one found."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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
