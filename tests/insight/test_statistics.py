"""The parts of describing that need no model."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from workers.insight.index import Statement
from workers.insight.phrases import commonest_saying, key_phrases
from workers.insight.proposer import written_statements
from workers.insight.sampling import sample
from workers.insight.significance import significant
from workers.insight.verifying import Tally, Trial


def tally(text, reviews, in_baseline, **more):
    return Tally(Statement(text, **more), {at: (0.9, f"passage {at}") for at in reviews}, in_baseline)


def test_chance_seldom_gives_a_description_however_many_statements_are_tried():
    chance, false = np.random.default_rng(0), 0
    for _ in range(400):
        tallies = [
            tally(str(n), np.flatnonzero(chance.random(200) < 0.3), chance.binomial(400, 0.3), promise=n + 1)
            for n in range(10)
        ]
        false += bool(significant(Trial(tallies, 200, 400)))
    assert false <= 400 / 20


def test_descriptions_are_ranked_by_their_gap_and_none_repeats_another():
    tallies = [
        tally("rare", range(90, 100), 0),
        tally("common", range(60), 20),
        tally("common again", range(55), 20),
        tally("as usual", range(60, 90), 60),
        tally("Users complain about rare", range(85, 100), 0, phrase="rare", is_vague=True),
    ]
    found = significant(Trial(tallies, 100, 200))
    assert [(each.text, each.rate, each.baseline_rate) for each in found] == [("common", 0.6, 0.1), ("rare", 0.1, 0)]


@given(st.lists(st.text(max_size=700), max_size=30), st.integers(1, 10))
def test_a_sample_is_bounded_and_repeatable(texts, size):
    some = sample(texts, size)
    assert len(some) <= size
    assert all(0 < len(text.encode()) <= 600 for text in some)
    assert some == sample(iter(texts), size)


def test_copies_of_a_long_text_count_once_and_short_texts_each_time():
    assert sorted(sample(["x" * 81] * 9 + ["Keeps crashing"] * 3, 99)) == ["Keeps crashing"] * 3 + ["x" * 81]


def test_a_sample_is_drawn_from_the_whole_input():
    drawn = np.array(sample(map(str, range(50_000)), 500), int)
    assert 200 < (drawn < 25_000).sum() < 300


@given(st.lists(st.text("ab cd.İß'\n", max_size=30), max_size=12), st.lists(st.text(max_size=9), max_size=9))
def test_a_key_phrase_is_in_the_texts_that_it_names(texts, others):
    for phrase in key_phrases(texts * 2, others, 5):
        assert all(phrase.text.lower().split()[0] in (texts * 2)[at].lower() for at in phrase.texts)
        assert len(commonest_saying(phrase, texts * 2).split()) <= 6


def test_written_statements_are_short():
    assert all(2 <= len(each.text.split()) <= 10 for each in written_statements())
