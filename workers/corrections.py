"""A person's verdicts outrank the scorer's."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from models.bulk import among
from models.records import NO_FEATURE, Complaint
from models.tables.apps import LabelSet
from models.tables.corrections import Correction, Learning
from models.tables.reviews import StoredReview

Dated = tuple[datetime, Complaint]
# By feature: the complaint that the review makes, or none if it makes none.
Verdicts = dict[str, Dated | None]

# An edit makes it another review than the one that was judged.
STILL_STANDS = (StoredReview.id == Correction.review_id) & (StoredReview.text == Correction.text)

_FEWEST_CONTENT_STARS = 4
_SETTLING = timedelta(minutes=5)  # corrections come in runs


def standing_verdicts(session: Session, label_set: LabelSet, review_ids: Collection[int]) -> dict[int, Verdicts]:
    names = current_names(label_set)
    query = select(
        Correction.review_id,
        Correction.feature,
        Correction.complains,
        StoredReview.counted_at,
        func.length(Correction.text),
    ).join(StoredReview, STILL_STANDS)
    query = query.where(Correction.app_id == label_set.app_id, among(Correction.review_id, review_ids))
    verdicts: dict[int, Verdicts] = defaultdict(dict)
    for review_id, feature, complains, at, length in session.execute(query):
        if feature in names:
            verdicts[review_id][names[feature]] = (at, Complaint(names[feature], 1.0, 0, length)) if complains else None
    return dict(verdicts)


def current_names(label_set: LabelSet) -> dict[str, str]:
    """Corrections keep a feature's old name until the label set that renames it takes over."""
    return {each[key]: each["name"] for key in ("was", "name") for each in label_set.features if each.get(key)}


def corrected(found: Sequence[Dated], verdicts: Verdicts, rating: int | None) -> list[Dated]:
    """A confirmed complaint keeps its date and passage."""
    by_feature = {complaint.feature: (at, complaint) for at, complaint in found}
    by_feature_too = {name: verdict and by_feature.get(name, verdict) for name, verdict in verdicts.items()}
    named = [each for name, each in (by_feature | by_feature_too).items() if each and name != NO_FEATURE]
    if named or not found:
        return named
    if NO_FEATURE in by_feature:
        return list(found)
    # With its last complaint struck out, a review is taken to complain of something else, unless its stars say not.
    if (rating or 0) >= _FEWEST_CONTENT_STARS:
        return []
    return [(min(at for at, _ in found), Complaint(NO_FEATURE, 0.0, 0, 0))]


def ask_for_learning(session: Session, app_id: int) -> None:
    """The caller holds the app's intake lock."""
    asked = exists().where(Learning.app_id == app_id, Learning.due_at.is_not(None), Learning.attempts == 0)
    if session.scalar(select(exists().where(Correction.app_id == app_id) & ~asked)):
        session.add(Learning(app_id=app_id, due_at=func.now() + _SETTLING))
