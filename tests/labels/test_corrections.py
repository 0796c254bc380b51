import json

import pytest
from sqlalchemy import func, select, update

from gripewatch.operations.corrections import correct, learn_now, measured_accuracy, worth_correcting
from gripewatch.operations.importing import app_id_of
from gripewatch.operations.label_sets import labels_of, roll_back
from models.database import transaction
from models.errors import BadInputError
from models.records import NO_FEATURE, ScorerChoice, SourceName
from models.tables.corrections import Learning
from models.tables.reviews import StoredReview
from producers.intake import Intake
from producers.records import review_from
from producers.redis_client import redis_client
from tests.labels.support import CRASH, FEATURES, LOGIN, OTTER, changed, complaints_in, number_of, renamed
from tests.pipeline import ago, configure, push, rows, run, score_all
from tests.running import gripewatch, in_process
from tests.scoring.support import synthetic_texts
from workers.learning import learn_from_corrections, wake_learners
from workers.scoring.loading import loaded_scorer


@pytest.fixture(autouse=True)
def _wallet(database):
    configure(features=FEATURES)


def store(texts):
    push([{"id": text, "text": text, "rating": 1, "created_at": ago(days=2)} for text in texts])
    score_all()


def test_a_correction_holds_at_once_and_through_rescoring_and_renaming_until_withdrawn():
    store([CRASH])
    assert correct("wallet", number_of(CRASH), "crashes", False) == []
    assert complaints_in(CRASH) == [NO_FEATURE]
    assert correct("wallet", number_of(CRASH), "login", True) == complaints_in(CRASH) == ["login"]

    configure(features=renamed("crashes", "crashing", renamed("login", "sign-in")))
    score_all()
    assert complaints_in(CRASH) == ["sign-in"]
    assert [(e.feature, e.struck_out, e.added) for e in measured_accuracy("wallet")] == [
        ("crashing", 1, 0),
        ("sign-in", 0, 1),
    ]
    for feature in "crashing", "sign-in":
        correct("wallet", number_of(CRASH), feature, None)
    score_all()
    assert complaints_in(CRASH) == ["crashing"]


def test_a_correction_made_while_a_batch_holds_the_review_is_not_overwritten(monkeypatch):
    push([{"text": CRASH, "created_at": ago(days=2)}])
    scorer = loaded_scorer(ScorerChoice())
    read = scorer.read
    monkeypatch.setattr(
        scorer, "read", lambda texts: correct("wallet", number_of(CRASH), "login", True) and read(texts)
    )
    score_all()
    assert complaints_in(CRASH) == ["crashes", "login"]


def test_a_correction_lapses_when_the_review_is_edited():
    store([CRASH])
    correct("wallet", number_of(CRASH), "login", False)
    push([{"id": CRASH, "text": LOGIN, "created_at": ago(days=2), "updated_at": ago(hours=1)}])
    score_all()
    assert complaints_in(LOGIN) == ["login"]


def test_a_correction_holds_when_its_review_turns_out_to_be_an_edit_of_another():
    first, edit = ago(days=9), ago(days=2)
    push([{"id": "one", "text": LOGIN, "rating": 1, "created_at": first}])
    with transaction() as session:
        seen = review_from({"id": "two", "text": CRASH, "rating": 1, "created_at": edit}, timed=True)
        Intake(app_id_of("wallet"), SourceName.PUSHED, "file:export").store(session, [seen])
    score_all()
    correct("wallet", number_of(CRASH), "crashes", False)
    push([{"id": "one", "text": CRASH, "rating": 1, "created_at": first, "updated_at": edit}])
    score_all()
    assert rows(select(StoredReview.text)) == [CRASH]
    assert complaints_in(CRASH) == [NO_FEATURE]


def test_the_commands_suggest_and_correct_and_name_what_is_wrong():
    store([CRASH, LOGIN])
    suggested = json.loads(gripewatch("suggest", "wallet", "--json").stdout)["suggestions"]
    assert {(each["feature"], each["text"]) for each in suggested} == {("crashes", CRASH), ("login", LOGIN)}
    assert "no feature" in gripewatch("correct", "wallet", CRASH, "crashes", "--not-about", "--by-id").stderr
    assert [each.text for each in worth_correcting("wallet", 5)] == [LOGIN]
    assert "no feature named 'logn'" in in_process("correct", "wallet", number_of(CRASH), "logn", expect=2).stderr
    for number in 0, 10**30:
        with pytest.raises(BadInputError, match="no review number"):
            correct("wallet", number, "login", True)


def test_what_corrections_teach_goes_live_in_the_background_and_can_be_rolled_back():
    store([*OTTER, CRASH, LOGIN, *synthetic_texts(100)])
    unseen = OTTER[-3:]
    assert not any("Project Otter" in complaints_in(text) for text in unseen)
    for text in OTTER[:-3]:
        correct("wallet", number_of(text), "Project Otter", True)
    wake_learners()
    assert redis_client().llen("insight") == 0
    run(update(Learning).values(due_at=func.now()))
    for _ in range(2):
        wake_learners()
    assert redis_client().llen("insight") == 1
    learn_from_corrections(*rows(select(Learning.id)))
    score_all()

    labels = labels_of("wallet")
    assert (labels.taught, labels.versions[0].origin, labels.versions[0].state) == (
        ["Project Otter"],
        "learned",
        "live",
    )
    assert all("Project Otter" in complaints_in(text) for text in unseen)
    assert (complaints_in(CRASH), complaints_in(LOGIN)) == (["crashes"], ["login"])
    configure(features=changed("login", definition="logging in"))
    score_all()
    assert labels_of("wallet").taught == ["Project Otter"]

    roll_back("wallet", 1)
    score_all()
    assert not any("Project Otter" in complaints_in(text) for text in unseen)
    assert "Project Otter" in complaints_in(OTTER[0])


def test_striking_out_mistakes_does_not_teach_the_scorer_to_miss_real_complaints():
    mistakes = [
        f"My {thing} crashed into a wall and the insurance is awful." for thing in ["car", "van", "bike", "bus", "cab"]
    ]
    real = [f"{start} crashes {when}." for start in ("It", "The app") for when in ("on launch", "daily", "at once")]
    store([*mistakes, *real])
    for text in mistakes:
        correct("wallet", number_of(text), "crashes", False)
    learn_now("wallet")
    score_all()
    assert all(complaints_in(text) == ["crashes"] for text in real)


def test_no_corrections_too_few_and_contradictory_ones_each_say_so():
    with pytest.raises(BadInputError, match="no corrections"):
        learn_now("wallet")
    push([{"id": str(number), "text": CRASH, "created_at": ago(days=number + 1)} for number in range(2)])
    score_all()
    first = number_of(CRASH)
    correct("wallet", first, "crashes", True)
    assert "that takes 4 corrected reviews, not 1" in learn_now("wallet")
    correct("wallet", first + 1, "crashes", False)
    assert f"contradictory: reviews {first}, {first + 1}" in learn_now("wallet")
