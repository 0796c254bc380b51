"""Asks an entailment model whether premises imply hypotheses."""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm import tqdm  # type: ignore[import-untyped]
from transformers import AutoModelForSequenceClassification, AutoTokenizer, PreTrainedModel
from transformers.utils.logging import disable_progress_bar

from workers.scoring.batches import Batcher

_MAX_TOKENS = 512
_TUNED_TOKENS = 160
_PAIRS_PER_STEP = 12
_EPOCHS = 3
_MOST_STEPS = 120
_LEARNING_RATE = 1.5e-3

# Loading takes a moment, and its bar is drawn even into a log.
disable_progress_bar()  # type: ignore[no-untyped-call]


class Entailment:
    def __init__(self, folder: Path, device: torch.device) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._model = _load(folder, device, torch.float32)
        # Some models have only "entailment" and "not_entailment".
        self._columns = [label_column(self._model, "contra", "not"), label_column(self._model, "entail")]
        half = half_precision(device)
        self.can_be_rough = half is not None
        self._rough_model = _load(folder, device, half) if half else self._model
        if device.type == "cpu" and torch.cpu.get_capabilities().get("avx2"):
            for name, module in list(self._model.named_modules()):
                if type(module) is torch.nn.Linear:
                    self._model.set_submodule(name, _OneDnnLinear(module))
        self._batcher = Batcher(device)

    def logits(self, pairs: Sequence[tuple[str, str]], rough: bool = False) -> NDArray[np.float32]:
        """For each (premise, hypothesis), the logits of contradiction and of entailment."""
        if not pairs:
            return np.zeros((0, 2), np.float32)
        model = self._rough_model if rough else self._model
        premises, hypotheses = map(list, zip(*pairs, strict=True))
        tokens = self._tokenizer(premises, hypotheses, truncation=True, max_length=_MAX_TOKENS)

        def forward(batch: list[int]) -> NDArray[np.float32]:
            chosen = {name: [values[index] for index in batch] for name, values in tokens.items()}
            inputs = self._tokenizer.pad(chosen, return_tensors="pt").to(model.device)
            logits: NDArray[np.float32] = model(**inputs).logits[:, self._columns].float().cpu().numpy()
            return logits

        return self._batcher.run([len(ids) for ids in tokens["input_ids"]], forward)

    def tune(self, lessons: Sequence[tuple[tuple[str, str], bool]]) -> None:
        """Teaches it which pairs are entailed. Only the biases move, which takes little memory and forgets little."""
        biases = {name: values for name, values in self._model.named_parameters() if name.endswith(".bias")}
        optimiser = torch.optim.Adam([values.requires_grad_() for values in biases.values()], _LEARNING_RATE)
        chance, ordered = random.Random(0), sorted(lessons, key=lambda lesson: len(lesson[0][0]))
        batches = [ordered[at : at + _PAIRS_PER_STEP] for at in range(0, len(ordered), _PAIRS_PER_STEP)]
        steps = [batch for _ in range(_EPOCHS) for batch in chance.sample(batches, len(batches))][:_MOST_STEPS]
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(steps))
        for batch in tqdm(steps, "Tuning", leave=False, disable=None):
            premises, hypotheses = map(list, zip(*(pair for pair, _ in batch), strict=True))
            inputs = self._tokenizer(
                premises, hypotheses, truncation=True, max_length=_TUNED_TOKENS, padding=True, return_tensors="pt"
            ).to(self._model.device)
            truths = torch.tensor([int(entailed) for _, entailed in batch], device=self._model.device)
            optimiser.zero_grad()
            with torch.autocast("cpu", enabled=self.can_be_rough):
                logits = self._model(**inputs).logits[:, self._columns].float()
            torch.autograd.backward(torch.nn.functional.cross_entropy(logits, truths))
            optimiser.step()
            schedule.step()
        self._model.requires_grad_(False)
        self._rough_model.load_state_dict(biases, strict=False)


class _OneDnnLinear(torch.nn.Module):
    """The same sums as torch's linear layer, whose library runs at half speed on AMD's CPUs."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        if torch.is_grad_enabled():  # that kernel has no gradient
            return torch.nn.functional.linear(states, self.weight, self.bias)
        result: torch.Tensor = torch.ops.mkldnn._linear_pointwise(states, self.weight, self.bias, "none", [], "")
        return result


def _load(folder: Path, device: torch.device, dtype: torch.dtype) -> PreTrainedModel:
    model: PreTrainedModel = (
        AutoModelForSequenceClassification.from_pretrained(folder, dtype=dtype).to(device).requires_grad_(False).eval()
    )
    model.config.use_cache = False
    return model


def half_precision(device: torch.device) -> torch.dtype | None:
    if device.type == "cuda":
        return torch.float16
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else None


def label_column(model: PreTrainedModel, *starts: str) -> int:
    """Of the label whose name starts so. Models order their labels differently."""
    labels = {name.lower(): int(index) for index, name in (model.config.id2label or {}).items()}
    for name, index in labels.items():
        if name.startswith(starts):
            return index
    raise ValueError(f"it is not an entailment model: its labels are {', '.join(labels)}")
