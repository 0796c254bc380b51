"""What a changed label set would do to stored history. Nothing is written."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from gripewatch.operations.config import OnEdits, features_to_use, left_out
from gripewatch.operations.label_sets import changes_between
from gripewatch.operations.reading import Progress
from gripewatch.operations.scoring import chunk_size
from models.bulk import among
from models.config import Config
from models.database import database_time, transaction
from models.features import FeatureConfig
from models.records import CATCH_ALLS, NO_FEATURE, Feature, ScorerChoice
from models.tables.apps import App, LabelSet, app_named, label_sets_in_use, users_apps
from models.tables.reviews import StoredReview
from models.tables.scores import Score, ScoreState
from workers.alerting.channels.wording import shorten
from workers.alerting.history import ComplaintColumns, History
from workers.alerting.incidents import advance
from workers.alerting.periods import moment, seconds
from workers.alerting.sources import source_health
from workers.alerting.stored_history import CONTEXT, load_history
from workers.batch_rows import complaints_of, texts_of
from workers.batches import score_texts
from workers.label_sets import Features, lessons_for, renames, with_live_names
from workers.scoring.embedding_scorer import EmbeddingScorer
from workers.scoring.loading import loaded_scorer
from workers.scoring.overlaps import overlap_warnings

_MOST_REVIEWS = {"default": 100_000, "reference": 50}
_EXAMPLES = 3
_EXAMPLE_LENGTH = 300


@dataclass(frozen=True)
class Move:
    feature: str
    before: int
    gained: int
    lost: int
    gained_examples: list[str]
    lost_examples: list[str]


@dataclass(frozen=True)
class PastPage:
    at: datetime
    features: list[str]


@dataclass
class Preview:
    app: str
    changes: list[str]
    warnings: list[str] = field(default_factory=list)
    reviews: int = 0  # the newest, which the rest is about
    moved_reviews: int = 0
    moves: list[Move] = field(default_factory=list)
    pages_kept: int = 0
    pages_appearing: list[PastPage] = field(default_factory=list)
    pages_vanishing: list[PastPage] = field(default_factory=list)


def preview_config(config: Config, on_edits: OnEdits, progress: Progress) -> Iterator[Preview]:
    with transaction() as session:
        known = {app.name: app for app in users_apps(session)}
        for wanted in config.apps:
            choice = ScorerChoice(**wanted.scorer.model_dump())
            if app := known.get(wanted.name):
                features, remark = features_to_use(session, app, wanted, on_edits)
                preview = _preview(session, app, features, choice, wanted.false_pages_per_month, progress)
                preview.warnings += filter(None, [remark])
                yield preview
            else:
                yield Preview(wanted.name, ["a new app"], warnings_about(wanted.features, choice))
        for app in left_out(session, config):
            yield Preview(app.name, ["paused, as the file leaves it out"])


def preview_edit(app_name: str, features: Sequence[FeatureConfig]) -> Preview:
    with transaction() as session:
        app = app_named(session, app_name)
        choice, wanted = label_sets_in_use(session, app.id)[-1].scorer_choice(), [e.model_dump() for e in features]
        return _preview(session, app, wanted, choice, app.false_pages_per_month, lambda _: None)


def warnings_about(features: Sequence[Feature | FeatureConfig], choice: ScorerChoice) -> list[str]:
    scorer = loaded_scorer(choice if choice.name == "default" else ScorerChoice())
    assert isinstance(scorer, EmbeddingScorer)
    return overlap_warnings(scorer, [Feature(each.name, each.definition) for each in features])


def _preview(
    session: Session, app: App, features: Features, choice: ScorerChoice, budget: float, progress: Progress
) -> Preview:
    in_use = label_sets_in_use(session, app.id)
    active, features = in_use[0], with_live_names(features, in_use)
    scorer = asdict(choice)
    draft = LabelSet(app_id=app.id, features=features, scorer=scorer, lessons=lessons_for(features, scorer, active))
    preview = Preview(app.name, changes_between(active.features, features))
    preview.changes += ["another scorer"] * (choice != active.scorer_choice())
    preview.changes += [f"{budget:g} false pages a month"] * (budget != app.false_pages_per_month)
    if not preview.changes:
        return preview
    preview.warnings = warnings_about(draft.feature_records(), choice)

    now = database_time(session)
    times = select(Score.counted_at).filter_by(label_set_id=active.id, state=ScoreState.SCORED)
    start = session.scalar(times.order_by(Score.counted_at.desc()).offset(_MOST_REVIEWS[choice.name]).limit(1))
    before = load_history(session, active, source_health(session, app.id, now), (start or moment(0)) + CONTEXT)
    after = before.with_complaints(*_rescored(session, draft, before.ids.tolist(), progress))
    preview.reviews = len(before.ids)
    renamed = renames(active.features, features)
    preview.moved_reviews, preview.moves = _moves(session, before, after, renamed)
    old, new = _pages(before, now, app.false_pages_per_month, renamed), _pages(after, now, budget, {})
    preview.pages_appearing, preview.pages_vanishing = _unmatched(new, old), _unmatched(old, new)
    preview.pages_kept = len(old) - len(preview.pages_vanishing)
    return preview


def _rescored(
    session: Session, draft: LabelSet, review_ids: list[int], progress: Progress
) -> tuple[list[str], ComplaintColumns]:
    scorer, size = loaded_scorer(draft.scorer_choice()), chunk_size(draft.scorer_choice().name)
    rows = []
    for start in range(0, len(review_ids), size):
        some = review_ids[start : start + size]
        texts = texts_of(session, some, draft)
        for review_id, found in complaints_of(session, draft, texts, score_texts(scorer, texts, draft)).items():
            rows += [(review_id, seconds(at), each.feature, each.score) for at, each in found]
        progress((start + size) / len(review_ids))
    return [*(each["name"] for each in draft.features), NO_FEATURE], ComplaintColumns.from_rows(rows)


def _moves(session: Session, before: History, after: History, renamed: dict[str, str]) -> tuple[int, list[Move]]:
    def members(history: History, names: dict[str, str]) -> dict[str, set[int]]:
        named = {name: each for name, each in history.complaints.items() if name not in CATCH_ALLS}
        return defaultdict(set, {names.get(name, name): set(each.review.tolist()) for name, each in named.items()})

    def examples(positions: set[int]) -> list[str]:
        newest = before.ids[sorted(positions)[-_EXAMPLES:]].tolist()
        texts = session.scalars(select(StoredReview.text).where(among(StoredReview.id, newest)))
        return [shorten(text, _EXAMPLE_LENGTH) for text in texts]

    old, new = members(before, renamed), members(after, {})
    moved, moves = set(), []
    for name in dict.fromkeys([*new, *old]):
        gained, lost = new[name] - old[name], old[name] - new[name]
        if gained or lost:
            moved |= gained | lost
            moves.append(Move(name, len(old[name]), len(gained), len(lost), examples(gained), examples(lost)))
    return len(moved), sorted(moves, key=lambda each: -each.gained - each.lost)


def _pages(history: History, now: datetime, budget: float, renamed: dict[str, str]) -> list[PastPage]:
    return [
        PastPage(moment(each.found_at), [*{renamed.get(spike.feature, spike.feature): None for spike in each.spikes}])
        for each in advance(history, [], 0, seconds(now), budget)
    ]


def _unmatched(pages: Sequence[PastPage], others: Sequence[PastPage]) -> list[PastPage]:
    """Two pages are the same one if they share a feature and a day."""

    def is_same(one: PastPage, other: PastPage) -> bool:
        return abs(one.at - other.at) <= timedelta(days=1) and not set(one.features).isdisjoint(other.features)

    return [page for page in pages if not any(is_same(page, other) for other in others)]
