"""Loads the scorer that the user chose. Heavy libraries are imported only when that scorer needs them."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from models.errors import BadInputError
from models.records import ScorerChoice
from workers.scoring.scorer import DEFAULT_MODELS, SCORER_NAMES, Scorer


def load_scorer(choice: ScorerChoice) -> Scorer:
    check_choice(choice)
    with _model_of(choice) as folder:
        return _load_reference(folder, choice) if choice.name == "reference" else _load_default(folder, choice)


loaded_scorer = lru_cache(maxsize=3)(load_scorer)


def prepare_scorer(choice: ScorerChoice) -> None:
    """Downloads its model and shows that it works. Preparing the default scorer's shows that, once."""
    from workers.scoring.preparation import prepared_folder

    if choice.name == "default":
        with _model_of(choice) as folder:
            prepared_folder(folder)
    else:
        load_scorer(choice)


def check_choice(choice: ScorerChoice) -> None:
    """Refuses what is wrong whatever the model, without loading one."""
    if choice.name not in SCORER_NAMES:
        raise BadInputError(f"There is no scorer named {choice.name!r}. Choose from: {', '.join(SCORER_NAMES)}.")
    if choice.template is None:
        return
    if choice.name != "reference":
        raise BadInputError("Only the reference scorer takes a hypothesis template.")
    try:
        hypotheses = {choice.template.format(name=word, definition=word) for word in ("one", "other")}
    except (AttributeError, LookupError, TypeError, ValueError):
        hypotheses = set()
    if len(hypotheses) < 2:
        raise BadInputError(f"The template {choice.template!r} needs {{name}} or {{definition}}, and no other braces.")


@contextmanager
def _model_of(choice: ScorerChoice) -> Iterator[Path]:
    """Its folder. Whatever fails in the block is blamed on the model."""
    from workers.scoring.hub import blaming, model_folder

    model = choice.model or DEFAULT_MODELS[choice.name]
    folder = model_folder(model)
    with blaming(model):
        yield folder


def _load_default(folder: Path, choice: ScorerChoice) -> Scorer:
    from workers.scoring.devices import has_gpu, open_encoder
    from workers.scoring.embedding_scorer import EmbeddingScorer
    from workers.scoring.heads import Heads
    from workers.scoring.preparation import prepared_folder

    prepared = prepared_folder(folder)
    return EmbeddingScorer(open_encoder(folder, prepared, has_gpu()), Heads.load(prepared), choice.single_label)


def _load_reference(folder: Path, choice: ScorerChoice) -> Scorer:
    import torch

    from workers.scoring.devices import has_gpu
    from workers.scoring.entailment import Entailment
    from workers.scoring.reference_scorer import ReferenceScorer

    entailment = Entailment(folder, torch.device("cuda" if has_gpu() else "cpu"))
    return ReferenceScorer(entailment, choice.template, choice.single_label)
