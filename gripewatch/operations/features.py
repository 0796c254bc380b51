"""An app's live label set, and the names in it."""

from sqlalchemy.orm import Session

from models.errors import NotFoundError
from models.records import CATCH_ALLS
from models.tables.apps import App, LabelSet, app_named, label_sets_in_use


def live_label_set(session: Session, app_name: str, having: str | None = None) -> LabelSet:
    app = app_named(session, app_name)
    label_set = label_sets_in_use(session, app.id)[0]
    if having is not None:
        check_feature(app, label_set, having)
    return label_set


def check_feature(app: App, label_set: LabelSet, feature: str, also: tuple[str, ...] = CATCH_ALLS) -> None:
    names = [each["name"] for each in label_set.features]
    if feature not in (*names, *also):
        raise NotFoundError(f"{app.name} has no feature named {feature!r}; its features are: {', '.join(names)}")
