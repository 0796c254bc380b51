"""Which scorers the apps use, so that their models can be fetched before a worker needs them."""

from sqlalchemy import select
from sqlalchemy.exc import OperationalError, ProgrammingError

from models.database import transaction
from models.records import ScorerChoice
from models.tables.apps import App, LabelSet, LabelSetState


def scorers_in_use() -> set[ScorerChoice]:
    """The default one, where there is no app or no database yet."""
    in_use = select(LabelSet).join(App).where(~App.paused, LabelSet.state != LabelSetState.RETIRED)
    try:
        with transaction() as session:
            choices = {label_set.scorer_choice() for label_set in session.scalars(in_use)}
    except OperationalError, ProgrammingError:
        choices = set()
    return choices or {ScorerChoice()}
