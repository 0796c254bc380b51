import re

import pytest
from huggingface_hub import constants

from models.errors import ModelError
from workers.insight import describing, intents
from workers.scoring.hub import REVISIONS, folder_at_hand, model_folder
from workers.scoring.scorer import DEFAULT_MODELS
from workers.scoring.tars import TEACHER_MODEL

DEFAULT = DEFAULT_MODELS["default"]


def test_every_model_that_gripewatch_chooses_is_pinned_to_a_commit():
    verifiers = describing._ENGLISH.verifier, describing._OTHER_LANGUAGES.verifier
    assert set(REVISIONS) == {*DEFAULT_MODELS.values(), *verifiers, intents.MODEL, TEACHER_MODEL}
    assert all(re.fullmatch("[0-9a-f]{40}", commit) for commit in REVISIONS.values())


def test_newer_weights_on_the_hub_are_not_taken(default_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    repository = tmp_path / default_folder.parents[1].name
    for folder in "refs", "snapshots":
        (repository / folder).mkdir(parents=True)
    (repository / "refs" / "main").write_text("f" * 40)
    (repository / "snapshots" / ("f" * 40)).symlink_to(default_folder)
    with pytest.raises(ModelError, match="is not downloaded"):
        model_folder(DEFAULT)
    (repository / "snapshots" / REVISIONS[DEFAULT]).symlink_to(default_folder)
    assert model_folder(DEFAULT).name == REVISIONS[DEFAULT]


def test_a_name_may_carry_its_own_revision(default_folder):
    assert folder_at_hand(f"{DEFAULT}@{REVISIONS[DEFAULT]}") == default_folder
    assert folder_at_hand(f"{DEFAULT}@{'f' * 40}") is None
