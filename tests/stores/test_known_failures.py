"""Twenty-five failures that people who collect store reviews have reported of other tools."""

import ssl
import threading
from datetime import UTC, datetime, timedelta, timezone
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import pairwise

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from models.database import transaction
from models.records import SourceName
from models.source_config import SourceConfig
from models.tables.reviews import FILE_ROUTE_PREFIX, StoredReview
from producers.http import http_client
from producers.intake import Intake
from producers.records import review_from
from producers.stores.client import StoreClient
from producers.stores.errors import StoreError
from producers.stores.registry import stores_of
from tests.stores.fake_store import Answer, texts
from tests.stores.fakes import (
    PACKAGE,
    FakeAppleFeed,
    FakeAppStoreConnect,
    FakePlayApi,
    FakePlayPages,
    pem,
    private_key,
)

DAY, HOUR = timedelta(days=1), timedelta(hours=1)


def waits_between(requests):
    return [later[0] - earlier[0] for earlier, later in pairwise(requests)]


def test_01_a_quiet_week_is_fresh_not_broken(polling):
    polling.watch(FakePlayApi).add(ago=8 * DAY)
    polling.poll()
    polling.poll(hours=2)
    health = polling.health()
    assert (health.state, health.stale, health.message) == ("fresh", False, "the store answers, and shows no reviews")


def test_02_paging_needs_neither_page_info_nor_start_index(polling):
    store = polling.watch(FakePlayApi)
    store.fill(250)
    polling.poll()
    assert [offset for *_, offset in store.requests] == [0, 100, 200]
    assert polling.stored() == texts(store.reviews)


def test_03_what_the_seven_day_window_hid_is_a_gap_until_an_import_fills_it(polling):
    store = polling.watch(FakePlayApi)
    store.fill(20, apart=DAY)
    polling.poll()
    stopped = polling.now
    assert polling.coverage()[0][0] > stopped - 7 * DAY
    polling.poll(days=10)
    assert polling.health().state == "doubtful"
    polling.poll(minutes=5)
    [(start, end)] = polling.health().gaps
    assert (start, (end - stopped).days, polling.health().state) == (stopped, 3, "fresh")
    assert not any(low <= stopped + DAY <= high for low, high in polling.coverage())

    with transaction() as session:
        Intake(polling.app_id, SourceName.GOOGLE_PLAY, "file:report").cover(session, stopped - DAY, stopped + 5 * DAY)
    assert polling.health().gaps == ()


def test_04_an_edit_replaces_text_stars_and_version_together(polling):
    store = polling.watch(FakePlayApi)
    review = store.add("Lovely", rating=5, version="1.0")
    polling.poll()
    polling.now += HOUR
    store.edit(review, "Crashes now")
    review.rating, review.version = 1, "2.0"
    polling.poll()
    columns = (StoredReview.text, StoredReview.rating, StoredReview.version)
    assert [polling.stored(column) for column in columns] == [["Crashes now"], [1], ["2.0"]]


def test_05_an_error_inside_a_200_is_not_the_end_of_the_list(polling):
    store = polling.watch(FakePlayPages)
    store.fill(400)
    store.fail(store.error_in_200(), page=2)
    polling.poll()
    assert (len(polling.stored()), polling.health().state, polling.health().backfilling) == (150, "doubtful", True)
    polling.poll(minutes=1)
    assert polling.stored() == texts(store.reviews)
    assert [offset for *_, offset in store.requests] == [0, 150, 150, 300]


def test_06_a_list_cut_short_vouches_only_for_what_it_gave_and_is_read_again(polling):
    store = polling.watch(FakePlayPages)
    store.fill(400, apart=6 * HOUR)
    store.fail("truncate", page=2)
    polling.poll()
    assert polling.coverage()[0][0] == store.reviews[299].created
    store.add()
    polling.poll(days=1)
    assert polling.stored() == texts(store.reviews)


def test_07_reviews_held_for_a_day_arrive_and_their_delay_is_measured(polling):
    store = polling.watch(FakePlayPages)
    store.fill(10, apart=DAY)
    polling.poll()
    held = store.add("Held")
    polling.poll(hours=23, minutes=58)
    assert "Held" not in polling.stored()
    assert polling.health().settled_until < held.created
    polling.poll(minutes=5)
    assert "Held" in polling.stored()
    assert polling.health().delay == timedelta(hours=23, minutes=58)


@pytest.mark.parametrize("seen_current", [True, False])
def test_08_a_list_that_is_weeks_old_does_not_look_healthy(polling, seen_current):
    store = polling.watch(FakePlayPages)
    store.fill(600, apart=HOUR)
    if seen_current:
        polling.poll()
    del store.reviews[: 15 * 24]
    polling.poll(minutes=31)
    health = polling.health()
    assert (health.state, health.stale) == ("doubtful", True)
    assert ("gone back in time" if seen_current else "frozen") in health.message


def test_09_play_is_read_by_language_and_claims_no_country(polling):
    store = polling.watch(FakePlayPages, languages=["es", "ES", "es-AR"])
    store.parts, listed = ("es",), store.listed
    store.listed = lambda part: listed(part[:2])
    store.fill(5)
    polling.poll()
    assert {part for _, part, _ in store.requests} == {"es", "es-AR"}
    assert polling.stored() == texts(store.reviews)
    assert set(polling.stored(StoredReview.country)) == {None}


def test_10_a_loop_under_changing_tokens_ends(polling):
    store = polling.watch(FakePlayPages)
    store.fill(400)
    store.fail("repeat", times=999, page=3)
    polling.run_for(minutes=30)
    assert len(polling.stored()) == 300
    assert "repeats earlier reviews" in polling.health().last_error
    assert polling.coverage()[0][0] >= store.reviews[299].created
    store.requests.clear()
    polling.run_for(minutes=20)
    assert {offset for *_, offset in store.requests} == {0}


def test_11_ratings_without_text_that_the_store_withholds_are_no_fault(polling):
    store = polling.watch(FakePlayPages)
    written = store.fill(9)
    for _ in range(8):
        store.add("", ago=2 * DAY)
    polling.poll()
    health = polling.health()
    assert polling.stored() == texts(written)
    assert (health.state, health.gaps, health.backfilling) == ("fresh", (), False)


def test_12_a_503_in_a_large_pull_stops_all_requests_then_resumes_at_that_page(polling):
    store = polling.watch(FakePlayPages, every_minutes=1)
    store.fill(400)
    store.fail(Answer(503, headers={"Retry-After": "600"}), page=3)
    polling.run_for(minutes=9)
    assert [offset for *_, offset in store.requests] == [0, 150, 300]
    polling.run_for(minutes=2)
    assert [offset for *_, offset in store.requests if offset] == [150, 300, 300]
    assert polling.stored() == texts(store.reviews)


def test_13_a_bad_certificate_is_refused(tmp_path):
    key, name, now = private_key("ec", "server"), x509.Name.from_rfc4514_string("CN=127.0.0.1"), datetime.now(UTC)
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, now - DAY, now + DAY).sign(
        key, hashes.SHA256()
    )
    (path := tmp_path / "server.pem").write_bytes(
        pem(key).encode() + certificate.public_bytes(serialization.Encoding.PEM)
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    with HTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler) as server, http_client() as http:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"https://127.0.0.1:{server.server_port}"
        (store,) = stores_of(SourceConfig(type="google-play-pages", app=PACKAGE, languages=["en"], base_url=url))
        with pytest.raises(StoreError, match="CERTIFICATE_VERIFY_FAILED"):
            store.page(StoreClient(http), None)


def test_14_a_connection_reset_loses_nothing(polling):
    store = polling.watch(FakePlayPages)
    store.fill(200)
    store.fail("reset", page=2)
    polling.poll()
    assert (len(polling.stored()), polling.health().state) == (150, "failed")
    polling.poll(minutes=1)
    assert polling.stored() == texts(store.reviews)


def test_15_the_feeds_cap_of_500_is_where_coverage_starts_and_an_overflow_is_a_gap(polling):
    store = polling.watch(FakeAppleFeed)
    store.fill(520)
    polling.poll()
    stopped = polling.now
    assert len(polling.stored()) == 500
    assert (polling.coverage()[0][0], polling.health().state) == (store.reviews[499].created, "fresh")
    polling.now += DAY
    flood = store.fill(510, apart=timedelta(minutes=1))
    polling.poll()
    assert (polling.health().gaps, polling.health().state) == (((stopped, flood[499].created),), "doubtful")


def test_16_the_feeds_403_is_throttling_and_stills_every_storefront(polling):
    store = polling.watch(FakeAppleFeed, storefronts=["us", "gb", "de"])
    store.fail("throttle")
    polling.run_for(seconds=90)
    assert len(store.requests) == 1
    assert sum("throttling" in each.message for each in polling.all_health()) == 1
    polling.run_for(minutes=1)
    assert {part for _, part, _ in store.requests[1:]} == {"us", "gb", "de"}


def test_17_an_outage_then_a_feed_without_dates_moves_nothing(polling):
    store = polling.watch(FakeAppleFeed)
    store.fill(5)
    store.fail(Answer(502))
    polling.poll()
    assert polling.health().message.endswith("answered HTTP 502")
    store.omitted = ["updated"]
    polling.poll(minutes=1)
    assert (polling.health().state, polling.stored(), polling.coverage()) == ("doubtful", [], [])
    assert "created_at" in polling.health().message


@pytest.mark.parametrize(("count", "describes_app_first"), [(1, False), (3, False), (3, True)])
def test_18_the_first_entry_is_dropped_only_if_it_is_no_review(polling, count, describes_app_first):
    store = polling.watch(FakeAppleFeed)
    store.describes_app_first = describes_app_first
    store.fill(count)
    polling.poll()
    assert (polling.stored(), polling.health().last_error) == (texts(store.reviews), None)


def test_19_a_review_needs_no_author_version_or_title(polling):
    store = polling.watch(FakeAppleFeed)
    store.omitted = ["author", "im:version", "title"]
    store.add("Bare")
    polling.poll()
    assert (polling.stored(), polling.stored(StoredReview.version)) == (["Bare"], [None])


def test_20_an_export_without_ids_matches_polled_reviews_and_their_edits(polling):
    store = polling.watch(FakeAppleFeed)
    first, _ = store.fill(2)
    rows = [{"text": each.text, "rating": 2, "created_at": each.created.replace(tzinfo=None)} for each in store.reviews]

    def import_rows():
        with transaction() as session:
            intake = Intake(polling.app_id, SourceName.APP_STORE, f"{FILE_ROUTE_PREFIX}scraper")
            intake.store(session, [review_from(row, timed=True) for row in rows])

    import_rows()
    polling.poll()
    store.edit(first, "Edited")
    polling.poll(minutes=5)
    import_rows()
    assert polling.stored() == texts(store.reviews)


def test_21_repeated_429s_get_longer_waits_then_an_alert(polling):
    store = polling.watch(FakeAppStoreConnect)
    store.fail("throttle", times=6)
    polling.run_for(minutes=70)
    waits = waits_between(store.requests)
    assert len(waits) == 5
    assert all(later > 1.5 * earlier for earlier, later in pairwise(waits))
    assert polling.health().stale
    polling.poll(hours=1)
    assert (polling.health().state, polling.health().stale) == ("fresh", False)


@pytest.mark.parametrize("body", ['{"feed": {"entry": [', "[]", {"error": "busy"}, {"feed": 7}, {}])
def test_22_an_unreadable_answer_is_never_zero_reviews(polling, body):
    polling.watch(FakeAppleFeed).fail(Answer(200, body))
    polling.poll()
    health = polling.health()
    assert (health.state, health.last_success, polling.coverage()) == ("doubtful", None, [])
    assert health.last_error.startswith("the answer is")


def test_23_a_page_that_repeats_earlier_reviews_is_asked_for_again(polling):
    store = polling.watch(FakeAppleFeed)
    store.fill(170)
    store.fail("repeat", page=3)
    polling.run_for(minutes=1)
    assert polling.stored() == texts(store.reviews)


def test_24_a_review_has_one_time_in_whatever_zone_it_is_told(polling):
    store = polling.watch(FakeAppleFeed)
    review = store.add()
    polling.poll()
    store.zone = timezone(timedelta(hours=13))
    polling.poll(minutes=5)
    assert polling.stored(StoredReview.written_at) == [review.created]


@pytest.mark.parametrize("workers_run", [True, False])
def test_25_a_dead_source_goes_stale(polling, workers_run):
    store = polling.watch(FakePlayApi)
    polling.poll()
    store.fail(Answer(401), times=99)
    for minutes, stale in ((20, False), (11, True)):
        polling.now += timedelta(minutes=minutes)
        polling.poll() if workers_run else polling.lease()
        assert polling.health().stale is stale
    assert ("Reply to reviews" if workers_run else "waiting for a worker") in polling.health().message
