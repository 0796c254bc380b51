"""Round trips, and parsers fed with damage."""

import json
from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from models.errors import BadInputError
from models.records import Review
from producers.records import record_of, review_from
from tests.files.samples import NAMES, as_csv, as_parquet, outline, read, records_in
from tests.files.test_formats import SAVED

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)

moments = st.datetimes(datetime(2008, 1, 1), datetime(2026, 1, 1), timezones=st.just(UTC))  # noqa: DTZ001
texts = st.text(st.one_of(st.sampled_from(',;\t|"\n {}[]\\'), st.characters(codec="utf-8", exclude_characters="\r")))
records = st.lists(
    st.fixed_dictionaries(
        {
            "id": st.uuids().map(str),
            "created_at": moments.map(datetime.isoformat),
            "rating": st.none() | st.integers(1, 5),
            "text": texts,
            "version": st.sampled_from([None, "1.10", "2", "3.0.1"]),
        }
    ),
    min_size=1,
    max_size=6,
)


def cleaned(written):
    return [record_of(review_from(record, timed=True)) for record in written]


@seeded
@given(records, st.sampled_from(",;\t|"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.permutations(NAMES))
def test_csv_round_trip(written, separator, encoding, names):
    saved = as_csv([names, *([record[name] for name in names] for record in written)], delimiter=separator)
    assert records_in(saved.encode(encoding)) == cleaned(written)


@seeded
@given(records, st.booleans())
def test_json_and_parquet_round_trip(written, escaped):
    lines = "".join(json.dumps(record, ensure_ascii=escaped) + "\n" for record in written)
    assert records_in(lines) == records_in(json.dumps(written)) == records_in(as_parquet(written)) == cleaned(written)


@seeded
@given(st.lists(moments, min_size=1, max_size=5), st.sampled_from(["%d/%m/%Y %H:%M", "%d.%m.%y", "%b %d, %Y %I:%M %p"]))
def test_printed_records_read_back_the_same(times, spelling):
    spelled = [moment.strftime(spelling) for moment in times]
    first = records_in(as_csv([["date", "review"], *([value, "Slow"] for value in spelled)]), day_first=True)
    expected = [datetime.strptime(value, spelling).replace(tzinfo=UTC).isoformat() for value in spelled]
    assert [record["created_at"] for record in first] == expected
    assert records_in("\n".join(map(json.dumps, first))) == first


@seeded
@given(st.lists(st.text('ab," ;', max_size=8), min_size=1, max_size=6))
def test_good_rows_survive_any_neighbours(damaged):
    lines = [f"2025-03-01,{text}\n2025-03-02,Good {at}\n" for at, text in enumerate(damaged)]
    found = outline("date,text\n" + "".join(lines))
    assert len(found) == 2 * len(damaged)
    assert found[1::2] == [f"Good {at}" for at in range(len(damaged))]


@settings(seeded, max_examples=seeded.max_examples * 4)
@given(st.sampled_from(sorted(SAVED)), st.floats(0, 1), st.integers(0, 9), st.binary(max_size=6), st.booleans())
def test_damage_gives_reviews_or_a_message(form, where, removed, inserted, overwrite):
    saved = SAVED[form].encode() if isinstance(SAVED[form], str) else SAVED[form]
    at = int(where * len(saved))
    try:
        items = read(saved[:at] + inserted + saved[at + (len(inserted) if overwrite else removed) :], timed=True)
    except BadInputError as error:
        message = str(error)
    else:
        assert all(item.created_at.tzinfo for item in items if isinstance(item, Review))
        return
    assert "export: " in message


@settings(seeded, max_examples=seeded.max_examples * 3)
@given(st.lists(st.sampled_from([*"0123456789-/.:, TZ+", "2025", "03", "24", "Mar", "PM", "21:05", "٣", "²"])))
def test_any_date_is_read_or_refused(pieces):
    [item] = read(json.dumps({"text": "Slow", "created_at": "".join(pieces)}), timed=True, day_first=True)
    assert item.created_at.tzinfo if isinstance(item, Review) else item.cause.startswith("created_at: ")
