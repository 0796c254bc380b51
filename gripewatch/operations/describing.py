"""Describes how two parts of a stored app differ."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from models.database import transaction
from models.errors import BadInputError
from models.insight_config import InsightConfig
from models.tables.apps import App, app_named, label_sets_in_use
from models.tables.reviews import StoredReview
from models.tables.scores import Score
from workers.insight.jobs import insight_config
from workers.insight.stored_reviews import texts_where, written_between

_VERSIONS_LISTED = 8


@dataclass(frozen=True, slots=True)
class Period:
    start: datetime | None
    end: datetime | None  # the first moment after it


Part = Period | str  # or a version


def stored_parts(app_name: str, part: Part, baseline: Part) -> tuple[list[str], list[str], InsightConfig]:
    """Samples of their texts, and the applied settings. A review that is in both counts for the first alone."""
    with transaction() as session:
        app = app_named(session, app_name)
        label_set_id = label_sets_in_use(session, app.id)[0].id
        own, usual = _condition(session, app, part), _condition(session, app, baseline)
        texts = texts_where(session, label_set_id, own), texts_where(session, label_set_id, usual, ~own)
        return *texts, insight_config(session)


def _condition(session: Session, app: App, part: Part) -> ColumnElement[bool]:
    if isinstance(part, Period):
        return written_between(part.start, part.end)
    of_version = select(StoredReview.id).filter_by(app_id=app.id, version=part)
    if session.scalar(of_version.limit(1)) is None:
        versions = select(StoredReview.version).filter_by(app_id=app.id).where(StoredReview.version.is_not(None))
        newest = versions.group_by(StoredReview.version).order_by(func.min(StoredReview.counted_at).desc())
        listed = ", ".join(map(str, session.scalars(newest.limit(_VERSIONS_LISTED)))) or "none"
        raise BadInputError(
            f"no review of {app.name} is of version {part!a} (its newest versions: {listed});"
            " a period is written as 2026-03-01..2026-03-07"
        )
    return Score.review_id.in_(of_version)
