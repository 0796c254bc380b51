"""Maps each review of a file, or of a stored app, to the features that it complains about or mentions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select

from gripewatch.operations.features import live_label_set
from gripewatch.operations.reading import Progress
from gripewatch.operations.replay import distinct_reviews
from gripewatch.operations.scoring import chunk_size
from models.bulk import among
from models.database import transaction
from models.errors import GripewatchError
from models.records import NO_FEATURE, Complaint, Feature, Review
from models.tables.apps import LabelSet, LabelSetState
from models.tables.corrections import Correction
from models.tables.reviews import StoredReview
from models.tables.scores import Score, ScoreState, StoredComplaint
from workers.batch_rows import current_texts
from workers.batches import readings_of
from workers.corrections import STILL_STANDS
from workers.scoring.loading import loaded_scorer
from workers.scoring.scorer import Scorer


@dataclass(frozen=True, slots=True)
class Mapped:
    review: Review
    complaints: Sequence[Complaint]
    mentions: set[str]  # besides those
    complains: bool


def counted_once(chunks: Iterable[Sequence[Review]], since: datetime | None) -> list[Review]:
    """Those with text. Without its time, nothing shows that a review is a repeat."""
    undated: list[Review] = []

    def dated(chunk: Sequence[Review]) -> list[Review]:
        undated.extend(each for each in chunk if each.created_at is None)
        return [each for each in chunk if each.created_at]

    latest = (entry.sightings[-1] for entry in distinct_reviews(map(dated, chunks)))
    reviews = [
        Review(each.text, each.external_id, each.counted_at, rating=each.rating, version=each.version)
        for each in latest
        if since is None or each.counted_at >= since
    ]
    return [each for each in (reviews if since else reviews + undated) if each.text]


def map_reviews(
    scorer: Scorer, reviews: Sequence[Review], features: Sequence[Feature], size: int, progress: Progress
) -> Iterator[Mapped]:
    for start in range(0, len(reviews), size):
        some = reviews[start : start + size]
        readings = scorer.read([each.text for each in some])
        findings = scorer.judge(readings, [each.rating for each in some], features)
        for review, finding, mentions in zip(some, findings, scorer.mentions(readings, features), strict=True):
            yield _mapped(review, finding.complaints, mentions, finding.complains)
        progress((start + size) / len(reviews))


def active_label_set(app_name: str) -> LabelSet:
    with transaction() as session:
        return live_label_set(session, app_name)


def map_stored(label_set: LabelSet, since: datetime | None, progress: Progress) -> Iterator[Mapped]:
    """The complaints are the stored ones, corrections included."""
    choice = label_set.scorer_choice()
    scorer, size = loaded_scorer(choice), chunk_size(choice.name)
    scored = select(Score.review_id).filter_by(label_set_id=label_set.id, state=ScoreState.SCORED)
    with transaction() as session:
        # One snapshot, as a newer label set may take over meanwhile, and this one's complaints are then deleted.
        session.connection(execution_options={"isolation_level": "REPEATABLE READ"})
        if session.get_one(LabelSet, label_set.id).state == LabelSetState.RETIRED:
            raise GripewatchError("the label set has just changed; try again")
        ids = session.scalars(
            (scored.where(Score.counted_at >= since) if since else scored).order_by(Score.counted_at)
        ).all()
        ruled_out = select(Correction.review_id, Correction.feature).join(StoredReview, STILL_STANDS)
        denied = set(map(tuple, session.execute(ruled_out.where(Correction.app_id == label_set.app_id))))
        for start in range(0, len(ids), size):
            some, found = ids[start : start + size], defaultdict(list)
            row, stored = StoredComplaint, StoredReview
            complaints = select(row.review_id, row.feature, row.score, row.passage_start, row.passage_end)
            reviews = select(
                stored.id, stored.text, stored.external_id, stored.counted_at, stored.rating, stored.version
            )
            texts = current_texts(session, some, label_set)
            for review_id, feature, score, first, last in session.execute(
                complaints.where(row.label_set_id == label_set.id, among(row.review_id, some))
            ):
                found[review_id].append(Complaint(feature, score, first, last))
            rows = session.execute(reviews.where(among(stored.id, some)).order_by(stored.counted_at)).all()
            mentioned = scorer.mentions(readings_of(scorer, texts), label_set.feature_records())
            mentions = {text.review_id: names for text, names in zip(texts, mentioned, strict=True)}
            for review_id, text, store_id, at, rating, version in rows:
                review = Review(text, store_id, at, rating=rating, version=version)
                named = [each for each in found[review_id] if each.feature != NO_FEATURE]
                others = {name for name in mentions.get(review_id, ()) if (review_id, name) not in denied}
                yield _mapped(review, named, others, bool(found[review_id]))
            progress((start + size) / len(ids))


def _mapped(review: Review, complaints: Sequence[Complaint], mentions: set[str], complains: bool) -> Mapped:
    return Mapped(review, complaints, mentions - {each.feature for each in complaints}, complains)
