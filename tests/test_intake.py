from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import select, update

from models.database import transaction
from models.records import SourceName
from models.tables.reviews import StoredReview
from models.tables.scores import Score
from producers.intake import Intake, Tally
from producers.records import review_from
from tests.pipeline import run
from tests.support import add_app

NOON = "2026-03-01T12:00:07Z"
LONG = "The transfer screen has been blank since Monday"
PLAY, APPLE, PUSHED = SourceName.GOOGLE_PLAY, SourceName.APP_STORE, SourceName.PUSHED


@pytest.fixture
def app(database):
    return add_app()


def store(app, *chunks, route="api", source=PUSHED):
    intake = Intake(app, source, route)
    for chunk in chunks:
        with transaction() as session:
            intake.store(session, [review_from({"created_at": NOON} | each, timed=True) for each in chunk])
    return intake.tally


def stored(column=StoredReview.text):
    with transaction() as session:
        return sorted(session.scalars(select(column)))


def test_a_review_sent_twice_counts_once(app):
    assert store(app, [{"id": "a", "text": "Slow"}, {"id": "a", "text": "Slow"}]) == Tally(new=1, known=1)
    assert store(app, [{"id": "a", "text": "Slow"}]) == Tally(known=1)
    assert stored() == ["Slow"]


def test_an_edit_replaces_the_text_and_a_resent_original_does_not_undo_it(app):
    store(app, [{"id": "a", "text": "Slow"}])
    assert store(app, [{"id": "a", "text": "Fast now"}]) == Tally(edited=1)
    assert store(app, [{"id": "a", "text": "Slow"}]) == Tally(known=1)
    assert stored() == ["Fast now"]
    assert stored(Score.state) == ["waiting"]


def test_updated_at_orders_edits(app):
    store(app, [{"id": "a", "text": "Third", "updated_at": "2026-03-03T00:00:00Z"}])
    store(app, [{"id": "a", "text": "Second", "updated_at": "2026-03-02T00:00:00Z"}, {"id": "a", "text": "First"}])
    assert stored() == ["Third"]
    store(app, [{"id": "a", "text": "First", "updated_at": "2026-03-04T00:00:00Z"}])
    assert stored() == ["First"]


def test_a_future_time_is_clamped_and_blocks_no_later_edit(app):
    future = {"id": "a", "text": "Slow", "created_at": "2999-01-01T00:00:00Z"}
    store(app, [future])
    assert stored(StoredReview.counted_at)[0] < datetime.now(UTC)
    store(app, [{"id": "a", "text": "Fast", "updated_at": datetime.now(UTC).isoformat()}])
    assert store(app, [future]) == Tally(known=1)
    assert stored() == ["Fast"]


def test_two_people_who_wrote_good_are_two_however_often_the_file_is_imported(app):
    good = {"text": "Good", "created_at": "2026-03-01"}
    assert store(app, [good, good], [good], route="file:a") == Tally(new=3)
    assert store(app, [good], [good, good, good], route="file:a") == Tally(new=1, known=3)


def test_one_route_that_gives_two_ids_means_two_reviews(app):
    store(app, [{"id": "a", "text": "Keeps crashing"}])
    assert store(app, [{"id": "b", "text": "Keeps crashing"}]) == Tally(new=1)


@pytest.mark.parametrize("id_format", ["{}", "row-{}"])
def test_two_exports_that_number_their_own_rows_never_overwrite_each_other(app, id_format):
    for text, day in ("Old", 1), ("Other", 2):
        rows = [
            {"id": id_format.format(n), "text": f"{text} {n}", "created_at": f"2026-03-0{day}T10:00:00Z"}
            for n in (1, 2)
        ]
        store(app, rows, route="file:a")
    store(app, [{"id": id_format.format(1), "text": "Pushed"}])
    assert stored() == ["Old 1", "Old 2", "Other 1", "Other 2", "Pushed"]


def test_equal_row_numbers_at_equal_times_are_still_two_reviews(app):
    store(app, [{"id": 1, "text": "One file"}], route="file:a")
    store(app, [{"id": 1, "text": "Another file"}], route="file:a")
    assert len(stored()) == 2


@pytest.mark.parametrize("route", ["api", "file:a"])
def test_an_imported_review_can_be_edited(app, route):
    store(app, [{"id": "r1", "text": "Slow"}], route="file:a")
    assert store(app, [{"id": "r1", "text": "Fast"}], route=route) == Tally(edited=1)


@pytest.mark.parametrize(
    "other",
    [
        {"id": "other-id"},
        {"created_at": "2026-03-01T12:00:00Z"},
        {"created_at": "2026-03-01T17:30:07"},
        {"created_at": "2026-03-01"},
        {"title": "Blank screen"},
        {"rating": None},
    ],
)
@pytest.mark.parametrize("source", [PLAY, PUSHED])
def test_one_review_by_two_routes_counts_once(app, other, source):
    store(app, [{"id": "a", "text": LONG, "rating": 1}], route="play-api", source=PLAY)
    for _ in range(2):
        record = {"text": LONG, "rating": 1, "version": "2.1"} | other
        assert store(app, [record], route="file:a", source=source) == Tally(known=1)
    assert stored(StoredReview.version) == ["2.1"]


@pytest.mark.parametrize(
    ("other", "source"),
    [
        ({}, APPLE),
        ({"rating": 2}, PLAY),
        ({"created_at": "2026-03-01T13:00:07Z"}, PLAY),
        ({"text": "Not " + LONG[1:]}, PLAY),
    ],
)
def test_like_reviews_that_differ_stay_two(app, other, source):
    store(app, [{"id": "a", "text": LONG, "rating": 1}], route="play-api", source=PLAY)
    assert store(app, [{"text": LONG, "rating": 1} | other], route="file:a", source=source) == Tally(new=1)


def test_words_added_in_front_are_an_edit_and_no_title(app):
    store(app, [{"id": "a", "text": "Nice app."}], route="file:a")
    assert store(app, [{"id": "a", "text": "Cannot log in now. Nice app."}]) == Tally(edited=1)


def test_a_known_review_that_comes_by_a_new_route_is_not_scored_again(app):
    store(app, [{"id": "a", "text": LONG}], route="play-api", source=PLAY)
    run(update(Score).values(state="scored"))
    store(app, [{"text": LONG, "version": "2.1"}], route="file:a", source=PLAY)
    assert (stored(Score.state), stored(StoredReview.version)) == (["scored"], ["2.1"])


def test_stars_alone_are_stored_and_not_queued(app):
    assert store(app, [{"text": "", "rating": 5}]) == Tally(without_text=1)
    assert (stored(), stored(Score.state)) == ([""], [])


def test_awkward_text_is_stored_as_text(app):
    texts = ["null", '"a,b"', "x\n\\.\ny", "\\N", "مرحبا 👩‍👩‍👧", "'); DROP TABLE reviews; --", "a\rb"]
    store(app, [{"id": text, "text": text} for text in texts] + [{"text": "a\x00b\ud800"}])
    assert stored() == sorted([*texts, "ab\ufffd"])


@settings(max_examples=40)
@given(
    arrivals=st.lists(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2)), max_size=5), max_size=8),
    routes=st.lists(st.sampled_from(["play-api", "play-web"]), min_size=8, max_size=8),
)
def test_any_order_of_arrivals_and_edits_ends_with_each_review_once_at_its_latest_text(database, arrivals, routes):
    database()
    app = add_app()

    def record(route, person, edit):
        at = datetime(2026, 3, 1, tzinfo=UTC) + timedelta(days=edit, minutes=person)
        return {"id": f"{route}-{person}", "text": f"Text {edit} of {person}", "created_at": at}

    everything_latest = [(person, 2) for person in range(4)]
    steps = [*zip(arrivals, routes, strict=False), (everything_latest, "play-api"), (everything_latest, "play-web")]
    for arrival, route in [*steps, *steps[:2]]:
        store(app, [record(route, *each) for each in arrival], route=route, source=PLAY)
    assert stored() == [f"Text 2 of {person}" for person in range(4)]
    assert stored(Score.review_id) == stored(StoredReview.id)
