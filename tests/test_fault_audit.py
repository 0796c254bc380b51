"""The fault run's checks notice what they are there to notice."""

import random

import pytest
from sqlalchemy import select, text

from benchmarks.faults import audit
from benchmarks.faults.traffic import story
from gripewatch.operations.importing import app_id_of
from models.tables.apps import LabelSet
from models.tables.incidents import Delivery
from tests.pipeline import configure, push, rows, run, score_all
from workers.alerting.watch import watch_app
from workers.counting import count

SPIKES = {"wallet": "login"}


class Heard:
    def __init__(self, deliveries):
        self.taken = [(str(each.key), each.body) for each in deliveries]


@pytest.fixture
def accepted(database):
    configure()
    parts = story(random.Random(0), "login", 2)
    for part in parts:
        push(part)
        score_all()
        watch_app(app_id_of("wallet"))
    count(*rows(select(LabelSet.id)))
    return {each["id"]: each for part in parts for each in part}


def test_each_kind_of_damage_is_named(accepted):
    def complaints(deliveries):
        return [
            *audit.reviews_count_once("wallet", accepted),
            *audit.one_incident_for_each_spike(SPIKES),
            *audit.every_notice_arrived("oncall", Heard(deliveries), SPIKES),
        ]

    sent = rows(select(Delivery).order_by(Delivery.id))
    assert complaints(sent) == complaints([each for each in sent for _ in range(2)]) == []
    assert "it heard" in complaints(sent + sent)[0]
    assert "1 notices are missing" in complaints(sent[1:])[0]
    assert "it heard" in complaints(sent[::-1])[0]
    for damage, named in (
        ("UPDATE daily_counts SET reviews = reviews + 1", "daily counts"),
        ("DELETE FROM complaints WHERE review_id = (SELECT max(review_id) FROM complaints)", "1 missing"),
        ("INSERT INTO totals (kind, owner_id, amount) SELECT 'reviews', id, 1 FROM apps", "status shows"),
        (
            "INSERT INTO incidents (id, app_id, spikes, facts, live)"
            " SELECT gen_random_uuid(), app_id, spikes, facts, live FROM incidents",
            "the incidents",
        ),
    ):
        assert named not in str(complaints(sent))
        run(text(damage))
        assert named in str(complaints(sent))
