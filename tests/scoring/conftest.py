import pytest

from benchmarks.scoring.data import DEFAULT_DATA, read_set
from models.records import ScorerChoice
from workers.scoring.embedding_scorer import EmbeddingScorer
from workers.scoring.hub import model_folder
from workers.scoring.loading import loaded_scorer
from workers.scoring.scorer import DEFAULT_MODELS


@pytest.fixture(scope="package")
def scorer():
    """Unlike other tests' scorer, it encodes every text afresh."""
    shared = loaded_scorer(ScorerChoice())
    return EmbeddingScorer(getattr(shared.encoder, "real", shared.encoder), shared.heads)


@pytest.fixture(scope="package")
def default_folder():
    return model_folder(DEFAULT_MODELS["default"])


@pytest.fixture
def labelled():
    if not DEFAULT_DATA.exists():
        pytest.skip("../shared/data is absent")
    return lambda name: read_set(DEFAULT_DATA / "labelled" / name)
