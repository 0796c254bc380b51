"""What an incident's page draws."""

import pytest

from benchmarks.detector.simulation import Stream
from tests.alerting.test_detector import FEATURES, day, incidents, rise, steady
from workers.alerting.periods import DAY, moment
from workers.alerting.pictures import incident_picture


def picture_of(stream):
    (incident,) = incidents(stream)
    return incident_picture(stream.history(), incident, [], "login", int(stream.history().at[-1]))


def test_the_chart_holds_the_spike_the_usual_level_and_only_the_new_release():
    stream = steady(days=1, start=30, version="2.0", stream=steady(days=30, version="1.0"))
    stream.add(day(30.1), version="0.1")
    picture = picture_of(rise(stream, 30.2, version="2.0"))
    chart = picture["chart"]
    days = len(chart["starts"]) * chart["step_seconds"] / DAY
    assert sum(chart["observed"]) == 12 + 2
    assert sum(chart["expected"]) == pytest.approx(days, rel=0.4)  # one a day is usual
    assert [each["version"] for each in chart["releases"]] == ["2.0"]
    assert [(each["value"], each["complaints"]) for each in picture["splits"]["version"]] == [("2.0", 12)]
    assert picture["review_filter"]["since"] == moment(day(30.2) + 7).isoformat()


def test_dates_without_times_are_drawn_by_the_day():
    stream = Stream(FEATURES)
    for number in range(31 * 40):
        is_complaint = number % 40 == 0 or number >= 30.5 * 40
        stream.add(day(number // 40), ["login"] * is_complaint, date_only=True)
    chart = picture_of(stream)["chart"]
    assert (chart["step_seconds"], chart["observed"]) == (DAY, [1, 1, 21])
