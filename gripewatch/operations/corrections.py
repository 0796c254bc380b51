"""Corrections: making them, choosing what to look at next, and what they say of the scorer."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import delete, exists, func, select, update
from sqlalchemy.orm import Session

from gripewatch.operations.features import check_feature, live_label_set
from models.database import Lock, lock, transaction
from models.errors import BadInputError, NotFoundError
from models.records import NO_FEATURE, Complaint
from models.tables.apps import App, LabelSet, app_named, label_sets_in_use
from models.tables.corrections import Correction, Learning
from models.tables.reviews import OtherSighting, StoredReview
from models.tables.scores import Score, ScoreState, StoredComplaint
from producers.intake import wake_dispatcher
from workers.corrections import ask_for_learning, corrected, standing_verdicts
from workers.learning import learn_from_corrections

_LARGEST_ID = 2**63 - 1
_LOOKED_AT = 3000


@dataclass(frozen=True)
class Suggestion:
    review_id: int
    feature: str | None  # none for a complaint that fits no feature
    text: str
    rating: int | None
    written_at: datetime


@dataclass(frozen=True)
class Accuracy:
    """Of one feature, as far as corrections show it. People mostly correct mistakes, so it errs low."""

    feature: str
    confirmed: int
    struck_out: int
    added: int
    precision: float | None
    recall: float | None


def correct(app_name: str, review_id: int, feature: str, complains: bool | None) -> list[str]:
    """Gives the features that the review now complains about. None withdraws a correction, and scores it again."""
    with transaction() as session:
        app = app_named(session, app_name)
        lock(session, Lock.INTAKE, app.id)
        in_use = label_sets_in_use(session, app.id)
        review = review_numbered(session, app, review_id)
        check_feature(app, in_use[0], feature, also=())
        if not review.text:
            raise BadInputError(f"review {review_id} has no text, so it complains about nothing")
        # A batch that holds the review stores its findings before this, or sees this when it does.
        session.execute(select(Score.review_id).filter_by(review_id=review_id).with_for_update())
        _record(session, review, in_use[0], feature, complains)
        ask_for_learning(session, app.id)
        found = [_overrule(session, review, label_set) for label_set in in_use]
    if complains is None:
        wake_dispatcher()
    return found[0]


def review_numbered(session: Session, app: App, review_id: int) -> StoredReview:
    review = session.get(StoredReview, review_id) if 0 < review_id <= _LARGEST_ID else None
    if review is None or review.app_id != app.id:
        raise NotFoundError(f"{app.name} has no review number {review_id}")
    return review


def review_number(app_name: str, store_id: str) -> int:
    """Of the review that came with that id."""
    with transaction() as session:
        mine = {"app_id": app_named(session, app_name).id, "external_id": store_id}
        found = select(StoredReview.id).filter_by(**mine).union(select(OtherSighting.review_id).filter_by(**mine))
        numbers: list[int] = sorted(session.scalars(found))
    if len(numbers) > 1:
        raise BadInputError(f"several reviews came with the id {store_id!a}; their numbers are {numbers}")
    if not numbers:
        raise NotFoundError(f"no review of {app_name} came with the id {store_id!a}")
    return numbers[0]


def worth_correcting(app_name: str, limit: int) -> list[Suggestion]:
    """Each feature's most doubtful recent complaints in turn, and complaints that got no feature."""
    with transaction() as session:
        active = live_label_set(session, app_name)
        recent = select(StoredComplaint).filter_by(label_set_id=active.id).order_by(StoredComplaint.counted_at.desc())
        some = recent.limit(_LOOKED_AT).subquery().c
        turn = func.row_number().over(partition_by=some.feature, order_by=(some.score, some.counted_at.desc()))
        doubtful = select(some.review_id, some.feature).where(~exists().where(Correction.review_id == some.review_id))
        pairs = session.execute(doubtful.order_by(turn, func.count().over(partition_by=some.feature).desc())).all()
        chosen: dict[int, str] = {}
        for review_id, feature in pairs:
            if len(chosen) < limit:
                chosen.setdefault(review_id, feature)
        reviews = {each.id: each for each in session.scalars(select(StoredReview).where(StoredReview.id.in_(chosen)))}
    return [
        Suggestion(review.id, None if feature == NO_FEATURE else feature, review.text, review.rating, review.counted_at)
        for review_id, feature in chosen.items()
        if (review := reviews.get(review_id))
    ]


def measured_accuracy(app_name: str) -> list[Accuracy]:
    """For the features that have corrections."""
    with transaction() as session:
        app = app_named(session, app_name)
        kinds = Correction.feature, Correction.was_found, Correction.complains
        rows = session.execute(select(*kinds, func.count()).filter_by(app_id=app.id).group_by(*kinds))
        counts = Counter({(feature, was_found, complains): count for feature, was_found, complains, count in rows})
        names = [each["name"] for each in label_sets_in_use(session, app.id)[0].features]
    tallies = ((name, counts[name, True, True], counts[name, True, False], counts[name, False, True]) for name in names)
    return [
        Accuracy(name, right, wrong, added, _share(right, wrong), _share(right, added))
        for name, right, wrong, added in tallies
        if right or wrong or added
    ]


def learn_now(app_name: str) -> str:
    """In this process, where the background task would wait a few minutes."""
    with transaction() as session:
        app: App = app_named(session, app_name)
        lock(session, Lock.INTAKE, app.id)
        ask_for_learning(session, app.id)
        asked = session.scalar(select(Learning).filter_by(app_id=app.id, attempts=0).order_by(Learning.id.desc()))
    if asked is None:
        raise BadInputError(f"{app_name} has no corrections to learn from; make some with `gripewatch correct`")
    learn_from_corrections(asked.id)
    with transaction() as session:
        return session.get_one(Learning, asked.id).outcome or ""


def _record(session: Session, review: StoredReview, active: LabelSet, feature: str, complains: bool | None) -> None:
    earlier = session.get(Correction, (review.id, feature))
    if earlier and earlier.text == review.text:
        was_found = earlier.was_found
    else:
        was_found = session.get(StoredComplaint, (review.id, active.id, feature)) is not None
    session.execute(delete(Correction).filter_by(review_id=review.id, feature=feature))
    if complains is not None:
        verdict = {"feature": feature, "complains": complains, "was_found": was_found}
        session.add(
            Correction(review_id=review.id, app_id=review.app_id, text=review.text, rating=review.rating, **verdict)
        )
    elif earlier:
        again = {"state": ScoreState.WAITING, "batch_id": None, "attempts": 0}
        session.execute(update(Score).filter_by(review_id=review.id).values(again))


def _overrule(session: Session, review: StoredReview, label_set: LabelSet) -> list[str]:
    mine = {"review_id": review.id, "label_set_id": label_set.id}
    stored = session.execute(delete(StoredComplaint).filter_by(**mine).returning(*StoredComplaint.__table__.c))
    found = [(row.counted_at, Complaint(row.feature, row.score, row.passage_start, row.passage_end)) for row in stored]
    found = corrected(found, standing_verdicts(session, label_set, [review.id]).get(review.id, {}), review.rating)
    for at, each in found:
        passage = {"passage_start": each.start, "passage_end": each.end}
        session.add(StoredComplaint(feature=each.feature, counted_at=at, score=each.score, **passage, **mine))
    return [each.feature for _, each in found if each.feature != NO_FEATURE]


def _share(right: int, wrong: int) -> float | None:
    return round(right / (right + wrong), 3) if right + wrong else None
