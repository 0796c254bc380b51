from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from models.errors import BadInputError
from tests.files.samples import as_csv, outline, read, reviews_in


def dated(*values):
    return as_csv([["When it was", "Date", "Review"], *(["", value, "Slow"] for value in values)])


@pytest.mark.parametrize(
    "spelled",
    [
        "2025-03-24 21:05:00",
        "2025-03-24T22:05:00+0100",
        "2025-03-24 21:05:00 UTC",
        "2025-03-24 22:05:00 +0100",
        "2025-3-24 9:05 pm",
        "2025/03/24 21:05",
        "20250324T210500Z",
        "24.03.2025, 21:05",
        "24-03-25 21:05",
        "3/24/2025 9:05:00\u202fPM",
        "March 24th, 2025 at 2:05 p.m. PDT",
        "Mon, 24 Mar 2025 21:05:00 GMT",
        "Mon Mar 24 21:05:00 +0000 2025",
        "Mon Mar 24 2025 22:05:00 GMT+0100 (Central European Standard Time)",
        "45740.87847222",
        "1742850300",
        "1742850300000",
    ],
)
def test_spellings_of_a_moment(spelled):
    [review] = reviews_in(dated(spelled))
    assert (review.created_at, review.date_only) == (datetime(2025, 3, 24, 21, 5, tzinfo=UTC), False)


@pytest.mark.parametrize(
    "spelled",
    [
        *("2025-03-24", "20250324", "45740", "2025-03-24 00:00:00", "24-Mar-25", "March 24, 2025", "24. März 2025"),
        *("24 de marzo de 2025", "24 марта 2025", "2025年3月24日", "2025년 3월 24일", "2025. 3. 24."),
    ],
)
def test_spellings_of_a_day(spelled):
    [review] = reviews_in(dated(spelled))
    assert (review.created_at, review.date_only) == (datetime(2025, 3, 24, tzinfo=UTC), True)


@pytest.mark.parametrize(
    "spelled",
    ["3 days ago", "March 2025", "2025", "21:05", "31/31/2025", "2025-02-30", "1.74285E+12", "2025-03-24 9:05 IST"],
)
def test_what_is_not_a_whole_date_is_refused(spelled):
    assert outline(dated(spelled)) == [f"line 2: Date: must be a time such as 2026-01-31T09:30:00Z, not {spelled!r}"]


def test_an_impossible_offset_is_refused():
    assert "offset +2300" in outline(dated("2025-03-24T09:00+23:00"))[0]


def test_midnight_among_other_times_is_a_time():
    assert [review.date_only for review in reviews_in(dated("2025-03-24 00:00", "2025-03-24 00:01"))] == [False, False]


def test_the_day_and_the_time_may_have_a_column_each():
    [review] = reviews_in("date,time,content\n2025-03-24,21:05:00,Slow\n")
    assert review.created_at == datetime(2025, 3, 24, 21, 5, tzinfo=UTC)


def test_an_order_is_never_guessed():
    doubtful = dated("01/01/2025", "01/02/2025")
    with pytest.raises(BadInputError, match=r"column 'Date'.*'01/02/2025' \(line 3\).*--day-first or --month-first"):
        read(doubtful)
    assert reviews_in(doubtful, day_first=True)[1].created_at.month == 2
    assert reviews_in(doubtful, day_first=False)[1].created_at.month == 1
    assert reviews_in(dated("02/02/2025"))[0].created_at.month == 2


@pytest.mark.parametrize(("last", "month"), [("13/02/2025", 2), ("02/13/2025", 1)])
@pytest.mark.parametrize("lead", [0, 1500])
def test_one_late_date_settles_the_order(last, month, lead):
    reviews = reviews_in(dated(*["2024-12-31"] * lead, *["01/02/2025"] * 3000, last))
    assert len(reviews) == lead + 3001
    assert reviews[lead].created_at.month == month


def test_both_orders_in_one_column():
    mixed = dated("13/02/2025", "02/14/2025")
    with pytest.raises(BadInputError, match=r"day-first dates such as .*line 2.*month-first dates such as .*line 3"):
        read(mixed)
    assert outline(mixed, day_first=True)[1].startswith("line 3: Date: '02/14/2025' is no date when the day comes")


def test_zones():
    times = dated("2025-01-15 12:00", "2025-07-15 12:00", "2025-07-15 12:00Z")
    assert [review.zone_assumed for review in reviews_in(times)] == [True, True, False]
    in_paris = reviews_in(times, zone=ZoneInfo("Europe/Paris"))
    assert [review.created_at.utcoffset() / timedelta(hours=1) for review in in_paris] == [1, 2, 0]
    assert not any(review.zone_assumed for review in in_paris)
    assert not reviews_in("date,review,isEdited\n2025-01-15 12:00:00,Slow,False\n")[0].zone_assumed
