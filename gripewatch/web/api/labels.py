"""An app's label set."""

from typing import Annotated, Any

from fastapi import APIRouter, Response
from pydantic import Field

from gripewatch.operations.discovering import discover_in_app
from gripewatch.operations.label_sets import Labels, edit_features, features_file, labels_of, roll_back
from gripewatch.operations.preview import Preview, preview_edit
from models.features import FeatureList
from models.schema import Strict

router = APIRouter(prefix="/apps/{app}/labels", tags=["labels"])


class Draft(Strict):
    features: FeatureList


class Edit(Draft):
    based_on: Annotated[int, Field(description="The version that the edit started from")]


class Earlier(Strict):
    version: int


@router.get("")
def get_labels(app: str) -> Labels:
    """The features, and the versions of the label set."""
    return labels_of(app)


@router.get("/features.yaml", response_class=Response, responses={200: {"content": {"application/yaml": {}}}})
def get_features_file(app: str) -> Response:
    """The features, as a features file."""
    download = {"Content-Disposition": 'attachment; filename="features.yaml"'}
    return Response(features_file(labels_of(app).features), headers=download, media_type="application/yaml")


@router.post("/preview")
def post_preview(app: str, draft: Draft) -> Preview:
    """Which reviews these features would move, and which past pages would change. It stores nothing."""
    return preview_edit(app, draft.features)


@router.put("")
def put_labels(app: str, edit: Edit) -> dict[str, int]:
    """Change the features. The new version goes live once it has rescored the baseline."""
    return {"version": edit_features(app, edit.features, edit.based_on)}


@router.post("/roll-back")
def post_roll_back(app: str, earlier: Earlier) -> dict[str, int]:
    """Go back to an earlier version's features, and to what it had learned."""
    return {"version": roll_back(app, earlier.version)}


@router.post("/discoveries")
def post_discoveries(app: str) -> dict[str, list[dict[str, Any]]]:
    """Propose features for the complaints that fit none: each a `name`, `definition`, `reviews` and `examples`."""
    return {"features": discover_in_app(app)}
