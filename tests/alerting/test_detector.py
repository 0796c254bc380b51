"""Timelines: these reviews, those incidents."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import nbinom

from benchmarks.detector.simulation import START, Stream, ordinary_stream
from models.records import ALL_COMPLAINTS, NO_FEATURE
from workers.alerting.detectability import detectability
from workers.alerting.detector import Evidence
from workers.alerting.facts import incident_facts
from workers.alerting.history import copy_key
from workers.alerting.incidents import advance, has_spiked_since
from workers.alerting.periods import DAY, FOREVER, HOUR, Periods
from workers.alerting.releases import release_verdicts
from workers.alerting.rivals import AS_PUBLISHED, ears, sentry

FEATURES = ["login", "crashes", "sync", "search", "export", "billing", "themes", "widgets"]


def day(number):
    return START + int(number * DAY)


def steady(days=40, per_day=40, start=0, stream=None, **details):
    """Evenly spaced, with one login and one crashes complaint in every forty reviews."""
    stream = stream or Stream(FEATURES)
    for number in range(int(days * per_day)):
        stream.add(day(start + number / per_day), {0: ["login"], 20: ["crashes"]}.get(number % 40, []), **details)
    return stream


def rise(stream, start, count=12, hours=2, features=("login",), **details):
    for number in range(count):
        stream.add(day(start) + 7 + number * hours * HOUR / count, features, **details)
    return stream


def incidents(stream, now=None, budget=0.5, **options):
    history = stream.history(**options)
    return advance(history, [], 0, now or int(history.at[-1]), budget)


def page_for(stream):
    (incident,) = incidents(stream)
    return incident_facts(stream.history(), incident, [], incident.found_at, lambda ids, feature: {})


def outline(found):
    return [(round((each.found_at - START) / DAY), each.spikes[0].feature) for each in found]


def test_steady_reviews_never_page():
    assert incidents(steady()) == []


@pytest.mark.parametrize("feature", ["login", "sync"])
def test_a_burst_pages_within_a_few_reviews_even_on_a_baseline_of_zero(feature):
    (incident,) = incidents(rise(steady(), 30.2, features=[feature]))
    spike = incident.spikes[0]
    assert (spike.feature, spike.onset, spike.ending) == (feature, day(30.2) + 7, "normal")
    assert spike.found_at <= day(30.2) + 7 + 4 * 600
    assert day(31) < spike.ended_at < day(34)


def test_three_complaints_are_never_enough():
    assert incidents(rise(steady(), 30.2, count=3, hours=0.1, features=["sync"]), budget=30) == []


def test_a_new_app_warms_up_for_two_days():
    assert incidents(rise(steady(days=2), 1.2)) == []
    assert outline(incidents(rise(steady(days=4), 3.2))) == [(3, "login")]


def test_a_surge_in_all_traffic_is_no_spike_but_an_outage_inside_it_is():
    surge = steady(days=2, per_day=4000, start=30, stream=steady())
    assert incidents(surge) == []
    assert outline(incidents(rise(surge, 31.2, count=150))) == [(31, "login")]


def test_a_second_wave_pages_again():
    waves = rise(rise(steady(), 30.2, count=150, hours=24), 35.2, count=8)
    assert outline(incidents(waves)) == [(30, "login"), (35, "login")]


def test_a_slow_ramp_is_caught():
    stream = steady(days=60)
    for number in range(20):
        rise(stream, 35 + number, count=number // 2, hours=24)
    assert [feature for _, feature in outline(incidents(stream))] == ["login"]


def test_copies_of_a_long_text_count_once_and_a_short_text_is_many_people():
    assert incidents(rise(steady(), 30.2, count=40, copy_key=copy_key("Nothing works. " * 6))) == []
    assert len(incidents(rise(steady(), 30.2, copy_key=copy_key("Keeps crashing")))) == 1


def test_complaints_that_fit_no_feature_page():
    assert page_for(rise(steady(), 30.2, features=[NO_FEATURE]))["features"] == [NO_FEATURE]


def test_an_outage_split_over_many_features_pages_once():
    stream = steady()
    for index, feature in enumerate(FEATURES):
        rise(stream, 30.2 + index / 1000, count=2, hours=1, features=[feature])
    assert outline(incidents(stream)) == [(30, ALL_COMPLAINTS)]


def test_features_that_rise_on_the_same_reviews_share_an_incident_and_unrelated_ones_do_not():
    stream = rise(rise(steady(), 30.2, features=["login", "sync"]), 30.25, features=["export"])
    named = [{spike.feature for spike in each.spikes} - {ALL_COMPLAINTS} for each in incidents(stream)]
    assert named == [{"login", "sync"}, {"export"}]


@pytest.mark.parametrize(("split", "value"), [("version", "2.0"), ("language", "ja"), ("source", "small store")])
def test_a_spike_confined_to_a_small_part_is_found_and_said_to_be(split, value):
    stream = steady(days=32, per_day=4000, version="1.0")
    steady(days=32, per_day=10, stream=stream, **{"version": "1.0", split: value})
    rise(stream, 30.2, count=12, hours=12, **{split: value})
    facts = page_for(stream)
    assert (facts["features"], facts["confined_to"]) == (["login"], {split: value})


def test_an_open_incident_does_not_swallow_a_further_rise():
    stream = rise(rise(steady(), 30.2, count=60, hours=24 * 6), 34.2, count=60)
    first, second = incidents(stream)
    assert (first.spikes[0].ending, outline([second])) == ("overtaken", [(34, "login")])


def test_an_open_incident_does_not_swallow_a_far_larger_rise_on_its_first_day():
    stream = rise(rise(steady(), 30.2, count=6), 30.6, count=300)
    assert outline(incidents(stream)) == [(30, "login"), (31, "login")]


def test_an_open_incident_accounts_for_its_own_stray_reviews_and_no_others():
    outage = rise(rise(steady(), 30.2, count=40), 30.21, count=30, features=[NO_FEATURE])
    assert outline(incidents(outage)) == [(30, "login")]
    assert len(incidents(rise(outage, 30.6, count=30, features=[NO_FEATURE]))) == 2


def test_an_old_spike_that_flares_up_is_fresh_again():
    def is_fresh(stream):
        history = stream.history()
        found = advance(history, [], 0, day(36), 0.5)
        return any(has_spiked_since(history, each, found, day(33), 0.5) for each in found)

    old = rise(steady(days=36), 30.2, count=150)
    assert not is_fresh(old)
    assert is_fresh(rise(rise(old, 30.4, count=30, hours=130), 35.7, count=15, hours=6))


def test_a_feed_that_dies_in_an_incident_is_not_back_to_normal():
    stream = rise(steady(days=30.3), 30.2)
    stream.add(day(34))
    assert incidents(stream)[0].spikes[0].ending is None


@pytest.mark.parametrize("seed", range(10))
def test_ordinary_days_after_a_long_silence_are_no_spike_but_a_burst_is(seed):
    chance, stream = np.random.default_rng(seed), Stream(FEATURES)
    stream.add(day(0))
    for at in chance.uniform(40, 43, 300):
        stream.add(day(at), ["login"] * (chance.random() < 0.35))
    assert incidents(stream) == []
    stream.reviews[1:], stream.complaints = [], []
    assert outline(incidents(rise(stream, 40, count=8))) == [(40, "login")]


def test_a_lasting_rise_closes_as_the_new_normal_and_does_not_page_again():
    (incident,) = incidents(rise(steady(days=80), 30.2, count=500, hours=24 * 49.8))
    spike = incident.spikes[0]
    assert (spike.ending, spike.ended_at) == ("new normal", spike.found_at + 14 * DAY)


def test_silence_from_a_source_never_resolves_and_closes_as_unknown():
    stream = rise(steady(days=30.3), 30.2)
    assert incidents(stream, now=day(40))[0].spikes[0].ending is None
    assert incidents(stream, now=day(45))[0].spikes[0].ending == "unknown"


def test_an_incident_resolves_only_on_data_older_than_the_sources_delay():
    stream = rise(steady(days=33), 30.2)
    assert incidents(stream)[0].spikes[0].ending == "normal"
    assert incidents(stream, settled_until=day(31))[0].spikes[0].ending is None


def test_a_new_source_is_no_spike():
    stream = rise(steady(), 30, count=300, hours=240, source="new store")
    assert incidents(stream) == []


def test_a_source_returning_after_a_gap_is_no_spike():
    stream = Stream(FEATURES)
    rise(rise(stream, 0, count=100, hours=240), 36, count=40, hours=96)
    assert incidents(stream, coverage={"store": [(day(0), day(10)), (day(36), FOREVER)]}) == []
    assert incidents(stream) != []  # had the gap been a quiet time


def test_a_busy_history_arriving_newest_first_after_a_silence_is_no_spike():
    whole = ordinary_stream(1, days=6, per_day=300, features=3)
    silent_before = {"store": [(START - 100 * DAY, FOREVER)]}
    for first in range(day(5.5), day(1), -DAY // 2):
        arrived = Stream(whole.features, [review for review in whole.reviews if review[1] >= first], whole.complaints)
        assert incidents(arrived, coverage=silent_before) == []


def test_a_half_scored_backlog_is_no_spike():
    stream = rise(Stream(FEATURES), 0, count=10, hours=24)
    rise(rise(stream, 1, count=290, hours=24 * 29, features=[], scored=False), 30, count=20, hours=48)
    assert incidents(stream) == []


def test_reviews_with_only_a_date_count_in_whole_days():
    stream = Stream(FEATURES)
    for number in range(40):
        rise(stream, number, count=40 if number == 35 else 6, hours=0, date_only=True)
    assert outline(incidents(stream)) == [(35, "login")]


def test_a_spike_ends_as_soon_when_its_last_complaints_are_judged_first():
    def stream():
        return rise(steady(days=32), 30.2, count=5, hours=0.1, features=["sync"])

    whole = rise(stream(), 30.18, count=20, hours=0.4, features=["sync"])
    known = advance(stream().history(), [], 0, day(32), 0.5)
    assert [each.last_spike.ending for each in known] == [None]
    (late,), (in_order,) = advance(whole.history(), known, 0, day(32), 0.5), incidents(whole, day(32))
    assert late.last_spike.ending == in_order.last_spike.ending == "normal"


def test_a_spike_is_found_when_its_reviews_arrive_late():
    history = rise(steady(days=32), 30.2).history()
    assert outline(advance(history, [], day(30), day(32), 0.5)) == [(30, "login")]


@settings(max_examples=8)
@given(seed=st.integers(0, 1000), step_hours=st.integers(20, 100))
def test_judging_as_reviews_arrive_agrees_with_replay(seed, step_hours):
    """So replay cannot be looking ahead."""
    stream = ordinary_stream(seed, days=60, per_day=20, features=5)
    chance = np.random.default_rng(seed)
    for start in chance.uniform(5, 58, 6):
        rise(stream, start, int(chance.integers(5, 60)), chance.uniform(1, 100), [stream.features[chance.integers(2)]])
    live, since = [], 0
    for now in [*range(day(1), day(63), step_hours * HOUR), day(63)]:
        live, since = advance(stream.history(until=now, settled_until=now), live, since, now, 0.5), now
    replayed = incidents(stream, now=day(63), settled_until=day(63))
    assert live
    assert [[vars(spike) for spike in each.spikes] for each in live] == [
        [vars(spike) for spike in each.spikes] for each in replayed
    ]


@pytest.mark.parametrize("hours", [0.01, 2, 20])
def test_one_spike_is_one_incident_in_whatever_order_its_reviews_arrive(hours):
    for seed in range(30):
        chance, stream, known = np.random.default_rng(seed), steady(days=10), []
        times = day(10) + chance.uniform(0, hours * HOUR, 24).astype(int)
        arrivals = np.sort(times)[::-1] if seed % 3 == 0 else times
        for part in np.split(arrivals, np.sort(chance.choice(range(1, 24), 3, replace=False))):
            for at in part:
                stream.add(at, ["login"])
            known = advance(stream.history(), known, part.min() - 1, day(10) + int(hours * HOUR), 0.5)
        assert len(known) == 1, (seed, [each.spikes for each in known])
        told = incident_facts(stream.history(), known[0], known, day(12), lambda ids, feature: {})
        assert told["features"] == ["login"]
        assert told["observed"] >= 15


def test_false_pages_stay_within_the_budget():
    histories = (ordinary_stream([7, seed], days=360, per_day=30, features=20).history() for seed in range(4))
    assert sum(len(advance(history, [], 0, day(360), 0.5)) for history in histories) <= 0.5 * 48


def test_the_chance_is_the_negative_binomial_tail():
    evidence = Evidence(np.array([9]), np.array([2.0]), np.array([0.25]), np.array([HOUR]))
    assert evidence.chance()[0] == pytest.approx(nbinom.sf(8, 4, 4 / 6))


@given(*[st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), max_size=5)] * 2)
def test_periods_subtract_like_sets(kept, removed):
    def instants(periods):
        return {instant for start, end in periods for instant in range(start + 1, end + 1)}

    remaining = Periods(kept).without(removed)
    assert instants(remaining) == instants(kept) - instants(removed)
    assert remaining.length(np.array([5]), np.array([20]))[0] == len(instants(remaining) & instants([(5, 20)]))


def test_detectability_tells_when_a_fivefold_rise_pages():
    stream = steady(days=30, per_day=200)
    by_feature = {each.feature: each for each in detectability(stream.history(), [], day(30), 0.5, {})}
    assert by_feature["sync"].hours_to_page is None
    assert by_feature["login"].complaints_per_day == pytest.approx(5, abs=0.1)
    delayed = detectability(stream.history(), [], day(30), 0.5, {"store": DAY})[0]
    assert delayed.hours_to_page == by_feature["login"].hours_to_page + 24

    rise(steady(days=7, per_day=200, start=30, stream=stream), 30.05, count=4 * 5 * 7, hours=168)
    took = (incidents(stream)[0].found_at - day(30)) / HOUR
    assert took == pytest.approx(by_feature["login"].hours_to_page, rel=0.35)


def test_a_release_is_worse_no_worse_or_short_of_evidence():
    def verdicts(stream):
        return {each.feature: each.verdict for each in release_verdicts(stream.history(), "2.0")}

    def shipped(days):
        return steady(days, start=30, stream=steady(days=30, version="1.0"), version="2.0")

    assert set(verdicts(shipped(15)).values()) == {"no worse"}
    assert set(verdicts(shipped(0.5)).values()) == {"short of evidence"}
    broken = verdicts(rise(shipped(15), 31, count=40, hours=200, version="2.0"))
    assert (broken["login"], broken["crashes"]) == ("worse", "no worse")


def test_the_rivals_follow_their_formulas():
    hourly = np.arange(168) * HOUR + START
    times = np.concatenate([hourly, np.full(12, START + 168 * HOUR)])
    assert sentry(times, START, zero_filled=False)[-1] == 12 / 6  # the mean, and five times the mean
    assert sentry(times[1:], START, zero_filled=False)[-1] == 12 / 10  # an empty hour: ten times the peak

    counts = [0, 0, 1, 3, 1, 3, 1, 3, 2, 9, 9, 7]
    times = np.repeat(START + np.arange(12) * DAY, counts)
    assert ears(times, START, variant=2, least_deviation=0)[-1] == pytest.approx((7 - 2) / 1)
    assert AS_PUBLISHED["EARS C2"].pages({"login": times}, START) == [(START + 11 * DAY, "login")]
