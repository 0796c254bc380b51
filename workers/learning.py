"""Learns from an app's corrections in the background. What is learned goes live as a new label set."""

from base64 import b64encode
from collections import defaultdict

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from models.database import Lock, lock, transaction
from models.errors import GripewatchError
from models.records import Example, Learner
from models.tables.apps import App, LabelSet, LabelSetOrigin, label_sets_in_use
from models.tables.corrections import Correction, Learning
from models.tables.reviews import StoredReview
from models.tables.scores import Score, ScoreState
from producers.celery_app import Queue, Task
from producers.intake import wake_dispatcher
from workers.batch_rows import BatchText, current_texts
from workers.batches import readings_of
from workers.corrections import ask_for_learning
from workers.label_sets import use_label_set
from workers.leases import MOST_JOB_ATTEMPTS, claimed_job
from workers.scoring.loading import loaded_scorer
from workers.waking import wake_each

_IS_DUE = Learning.due_at <= func.now()
_UNLABELLED = 2000


def wake_learners() -> None:
    wake_each(Task.LEARN, Queue.INSIGHT, select(Learning.id).where(_IS_DUE))


def learn_from_corrections(learning_id: int) -> None:
    """A first attempt need not be due, since `gripewatch learn` does not wait."""
    with claimed_job(Learning, Learning.id == learning_id, _IS_DUE | (Learning.attempts == 0)) as learning:
        if learning is None:
            return
        outcome = "Learning failed: see the logs."
        try:
            if learning.attempts <= MOST_JOB_ATTEMPTS:
                outcome = _learn(learning.app_id)
        except GripewatchError as error:
            outcome = str(error)
    with transaction() as session:
        session.execute(update(Learning).filter_by(id=learning_id).values(due_at=None, outcome=outcome))


def _learn(app_id: int) -> str:
    from workers.scoring.embedding_scorer import EmbeddingScorer
    from workers.scoring.fitting import Read
    from workers.scoring.learning import FEWEST_EXAMPLES, MOST_EXAMPLES, learn

    with transaction() as session:
        learner = Learner(session.get_one(App, app_id).learner)
        label_set, *pending = label_sets_in_use(session, app_id)
        if learner is Learner.NONE or label_set.scorer_choice().name != "default":
            return "Nothing was learned: that takes the default scorer, and a `learner` other than `none`."
        if pending:
            return _later(session, app_id)
        examples, already_learned, contradictions = _examples(session, label_set, MOST_EXAMPLES)
        others, texts = _unlabelled(session, label_set)
    left_out = f" Left out, as contradictory: reviews {', '.join(map(str, contradictions))}." * bool(contradictions)
    if len(examples) < FEWEST_EXAMPLES:
        return f"Nothing was learned: that takes {FEWEST_EXAMPLES} corrected reviews, not {len(examples)}.{left_out}"

    scorer = loaded_scorer(label_set.scorer_choice())
    assert isinstance(scorer, EmbeddingScorer)
    unlabelled = Read(others, readings_of(scorer, texts))
    learned = learn(scorer, label_set.feature_records(), examples, unlabelled, learner, already_learned)
    if not learned.is_no_worse:
        return f"What {len(examples):,} corrected reviews taught is not used: {learned.summary}.{left_out}"
    lessons = {each.name: b64encode(each.lesson).decode() for each in learned.features if each.lesson}
    with transaction() as session:
        lock(session, Lock.INTAKE, app_id)
        current, *pending = label_sets_in_use(session, app_id)
        if pending or current.id != label_set.id:
            return _later(session, app_id)
        use_label_set(session, app_id, current.features, current.scorer, LabelSetOrigin.LEARNED, lessons)
        version = label_sets_in_use(session, app_id)[-1].version
    wake_dispatcher()
    return f"Version {version} has learned from {len(examples):,} corrected reviews: {learned.summary}.{left_out}"


def _later(session: Session, app_id: int) -> str:
    lock(session, Lock.INTAKE, app_id)
    ask_for_learning(session, app_id)
    return "The label set is changing; learning will follow."


def _examples(session: Session, label_set: LabelSet, most: int) -> tuple[list[Example], int, list[int]]:
    """Oldest first; how many of them the label set has learned from; and the reviews that contradict each other."""
    newest = select(Correction).filter_by(app_id=label_set.app_id).order_by(Correction.created_at.desc())
    newest = newest.where(Correction.feature.in_([each["name"] for each in label_set.features]))
    alike = defaultdict(list)
    for each in session.scalars(newest.limit(most)):
        alike[each.text, each.rating].append(each)
    examples, already_learned, contradictions = [], 0, set()
    for (text, rating), corrections in reversed(alike.items()):
        verdicts = {each.feature: each.complains for each in corrections}
        if any(verdicts[each.feature] != each.complains for each in corrections):
            contradictions |= {each.review_id for each in corrections}
            continue
        examples.append(Example(text, rating, verdicts))
        already_learned += bool(label_set.lessons) and corrections[0].created_at < label_set.created_at
    return examples, already_learned, sorted(contradictions)


def _unlabelled(session: Session, label_set: LabelSet) -> tuple[list[Example], list[BatchText]]:
    """The newest reviews that nobody has corrected."""
    is_corrected = Score.review_id.in_(select(Correction.review_id).filter_by(app_id=label_set.app_id))
    newest = select(Score.review_id, StoredReview.text).join(StoredReview, StoredReview.id == Score.review_id)
    newest = newest.where(Score.label_set_id == label_set.id, Score.state == ScoreState.SCORED, ~is_corrected)
    written = dict(session.execute(newest.order_by(Score.counted_at.desc()).limit(_UNLABELLED)).all())
    current = current_texts(session, list(written), label_set)
    return [Example(written[each.review_id], each.rating, {}) for each in current], current
