"""After a person closes an incident: silence for the same trouble, and a page for a new one."""

import random
from datetime import timedelta

import pytest
from sqlalchemy import select

from gripewatch.demo.reviews import LOGIN_COMPLAINTS, complaint, ordinary_history
from gripewatch.operations.incidents import acknowledge, close, incident_with_timeline, list_incidents
from models.errors import BadInputError
from models.records import ALL_COMPLAINTS, NO_FEATURE
from models.tables.incidents import StoredIncident
from tests.alerting.test_detector import day, rise, steady
from tests.alerting.test_watching import OPENED, RESOLVED, later, watch
from tests.pipeline import ago, configure, notice_types, notices, push, rows
from tests.running import gripewatch, in_process
from workers.alerting.incidents import advance
from workers.alerting.periods import DAY, HOUR
from workers.alerting.watch import judge


def after_closing(stream, closed, days=4):
    """Judged every six hours, with the one incident closed on that day. The later ones, by hours since then."""
    now = day(closed)
    (first,) = known = advance(stream.history(until=now), [], 0, now, 0.5)
    for spike in first.spikes:
        spike.closed_at = now
    for until in range(now + 6 * HOUR, now + days * DAY, 6 * HOUR):
        known = advance(stream.history(until=until), known, until - 6 * HOUR, until, 0.5)
    return [(round((each.found_at - now) / HOUR), each.spikes[0].feature) for each in known[1:]]


@pytest.mark.parametrize("hourly", [1, 6, 30])
@pytest.mark.parametrize("closed", [30.6, 31.5])
def test_an_outage_that_goes_on_does_not_page_again(hourly, closed):
    assert after_closing(rise(steady(), 30.2, count=72 * hourly, hours=72), closed) == []


@pytest.mark.parametrize("hourly", [1, 3, 20])
def test_nor_does_one_that_goes_on_unevenly(hourly):
    chance, stream = random.Random(hourly), steady()
    for _ in range(72 * hourly):
        stream.add(day(chance.uniform(30.2, 33.2)), ["login"])
    assert after_closing(stream, 30.8) == []


def test_stragglers_do_not_page_again():
    assert after_closing(rise(rise(steady(), 30.2, count=10, hours=0.02), 30.21, count=12, hours=0.1), 30.205) == []


def test_a_real_outage_soon_after_a_false_page_pages():
    stream = rise(rise(steady(), 30.2, count=5, hours=1), 30.3, count=200, hours=6)
    assert after_closing(stream, 30.25) == [(2, "login")]


def test_a_later_outage_of_the_same_size_pages():
    stream = rise(rise(steady(), 30.2, count=24, hours=4), 30.7, count=24, hours=4)
    assert after_closing(stream, 30.37) == [(8, "login")]


def test_a_closed_page_for_no_feature_does_not_swallow_a_named_outage():
    stream = rise(rise(steady(), 30.2, features=[NO_FEATURE]), 30.5, features=["sync"])
    assert [each for each in after_closing(stream, 30.3) if each[1] != ALL_COMPLAINTS] == [(5, "sync")]


@pytest.fixture
def incident_id(database):
    configure()
    push(ordinary_history(random.Random(3), ago(minutes=1), days=10, per_day=20))
    complain(10, minutes=30)
    return list_incidents("wallet", 1)[0]["id"]


def complain(count, **age):
    chance = random.Random(count)
    push([complaint(chance, ago(**age), LOGIN_COMPLAINTS, "5.0") for _ in range(count)])
    watch()


def test_resolving_tells_the_channel_and_only_a_further_rise_pages_again(incident_id):
    gripewatch("resolve", incident_id[:6])
    assert notices()[1]["data"]["summary"] == "wallet: complaints about login: closed by hand"
    assert "already resolved" in in_process("resolve", incident_id, expect=2).stderr
    complain(5, minutes=20)
    assert notice_types() == [OPENED, RESOLVED]
    complain(60, minutes=10)  # written before the closing, and held up by the store
    assert notice_types() == [OPENED, RESOLVED, OPENED]
    assert [each["state"] for each in list_incidents("wallet", 5)] == ["open", "resolved"]
    assert rows(select(StoredIncident.spikes).filter_by(id=incident_id))[0][0]["ending"] == "overtaken"


def test_an_empty_id_closes_nothing_and_an_acknowledgement_takes_some_time(incident_id):
    with pytest.raises(BadInputError, match="id is empty"):
        close("", as_false=False)
    with pytest.raises(BadInputError, match="no time"):
        acknowledge(incident_id, timedelta())
    assert (list_incidents("wallet", 1)[0]["state"], notice_types()) == ("open", [OPENED])


def test_a_false_page_is_closed_once_and_stays_so(incident_id):
    gripewatch("mark-false", incident_id)
    close(incident_id, as_false=True)
    later(judge, days=15)
    assert [(body["type"], body["data"].get("ending")) for body in notices()] == [(OPENED, None), (RESOLVED, "false")]
    assert list_incidents("wallet", 5)[0]["state"] == "false"


def test_an_incident_that_is_over_can_be_marked_as_false_with_no_notice(incident_id):
    later(judge, days=15)
    close(incident_id, as_false=True, by="ops")
    found = incident_with_timeline(incident_id)
    assert found["state"] == "false"
    assert ("marked as false", "(token: ops)") in [(line["event"], line["detail"]) for line in found["timeline"]]
    assert notice_types() == [OPENED, RESOLVED]
    with pytest.raises(BadInputError, match="already resolved"):
        close(incident_id, as_false=False)
