"""Proposes features: for a file, for a stored app, or as a whole first label set."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import cache
from typing import Any

from sqlalchemy import func, select, union

from gripewatch.operations.first_use.label_sets import GENERAL, guess_kind, kinds, starter_features
from models.database import transaction
from models.records import NO_FEATURE, Feature, Review
from models.tables.apps import app_named, label_sets_in_use
from models.tables.reviews import StoredReview
from models.tables.scores import StoredComplaint
from workers.insight.discovering import MOST_REVIEWS, Proposal, discover
from workers.insight.index import default_scorer
from workers.insight.naming import Namer
from workers.insight.sampling import MOST_CHARACTERS, sample_with_stars
from workers.scoring.synthetic.corpus import read_corpus

MOST_PROPOSALS = 10
_MOST_DRAFTED = 25
_NEWEST = 1000


def discover_in_reviews(reviews: Iterable[Review], features: Sequence[Feature]) -> list[dict[str, Any]]:
    """Each has `name`, `definition`, `reviews` (a count within a sample) and `examples`; the largest group first."""
    return _as_json(discover(_some(reviews), features, _known_features())[:MOST_PROPOSALS])


def discover_in_app(app_name: str) -> list[dict[str, Any]]:
    """The same, from its newest complaints, and more of those that fit no feature. It takes a few seconds."""
    with transaction() as session:
        label_set, *pending = label_sets_in_use(session, app_named(session, app_name).id)
        complaints = select(StoredComplaint.review_id).filter_by(label_set_id=label_set.id)
        complaints = complaints.order_by(StoredComplaint.counted_at.desc())
        chosen = union(complaints.limit(_NEWEST), complaints.filter_by(feature=NO_FEATURE).limit(_NEWEST))
        query = select(func.left(StoredReview.text, MOST_CHARACTERS), StoredReview.rating)
        rows = session.execute(query.where(StoredReview.id.in_(chosen)).order_by(StoredReview.id)).all()
    # A feature that was just added is not proposed again while its history is rescored.
    features = [label_set, *pending][-1].feature_records()
    return discover_in_reviews((Review(text, rating=stars) for text, stars in rows), features)


def draft_label_set(reviews: Iterable[Review]) -> list[dict[str, Any]]:
    """What the reviews complain about, and then what any app should watch though nobody complains of it yet."""
    some = _some(reviews)
    own_kind = starter_features(guess_kind([text for text, _ in some]))
    found = discover(some, [], list(dict.fromkeys([*own_kind, *_known_features()])))[:_MOST_DRAFTED]
    namer = Namer(default_scorer(), starter_features(GENERAL), [Feature(each.name, each.definition) for each in found])
    return _as_json([*found, *(Proposal(each.name, each.definition, 0, []) for each in namer.unused())])


def _some(reviews: Iterable[Review]) -> list[tuple[str, int | None]]:
    return sample_with_stars(((review.text, review.rating) for review in reviews), MOST_REVIEWS)


@cache
def _known_features() -> list[Feature]:
    """The starter label sets' features, and those of the synthetic corpus."""
    features = [feature for kind in (GENERAL, *kinds()) for feature in starter_features(kind)]
    features += [Feature(topic.names[0], topic.definitions[0]) for topic in read_corpus().topics]
    return list(dict.fromkeys(features))


def _as_json(proposals: Iterable[Proposal]) -> list[dict[str, Any]]:
    return [asdict(each) for each in proposals]
