"""Loads the scorer that the user chose. Heavy libraries are imported only when that scorer needs them."""

from pathlib import Path

from models.errors import BadInputError
from models.records import ScorerChoice
from workers.scoring.scorer import DEFAULT_MODELS, SCORER_NAMES, Scorer


def load_scorer(choice: ScorerChoice) -> Scorer:
    if choice.name not in SCORER_NAMES:
        raise BadInputError(f"There is no scorer named {choice.name!r}. Choose from: {', '.join(SCORER_NAMES)}.")
    from workers.scoring.hub import blaming, model_folder

    model = choice.model or DEFAULT_MODELS[choice.name]
    folder = model_folder(model)
    with blaming(model):
        return _load_reference(folder, choice) if choice.name == "reference" else _load_default(folder)


def _load_default(folder: Path) -> Scorer:
    from workers.scoring.cpu_encoder import CpuEncoder
    from workers.scoring.embedding_scorer import EmbeddingScorer
    from workers.scoring.preparation import prepared_folder

    return EmbeddingScorer(CpuEncoder(folder, prepared_folder(folder)))


def _load_reference(folder: Path, choice: ScorerChoice) -> Scorer:
    import torch

    from workers.scoring.entailment import Entailment
    from workers.scoring.reference_scorer import ReferenceScorer

    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    return ReferenceScorer(Entailment(folder, device, torch.float32), choice.template, choice.single_label)
