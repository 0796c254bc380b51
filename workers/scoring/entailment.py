"""Asks an entailment model whether premises imply hypotheses."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from workers.scoring.batches import Batcher

_MAX_TOKENS = 512


class Entailment:
    def __init__(self, folder: Path, device: torch.device, dtype: torch.dtype) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._model = AutoModelForSequenceClassification.from_pretrained(folder, dtype=dtype).to(device).eval()
        self._batcher = Batcher(16_384 if device.type == "cuda" else 1_024)
        # Models order their labels differently, and some have only "entailment" and "not_entailment".
        labels = {name.lower(): int(index) for index, name in self._model.config.id2label.items()}
        against = [index for name, index in labels.items() if name.startswith(("contra", "not"))]
        entailed = [index for name, index in labels.items() if name.startswith("entail")]
        if not against or not entailed:
            raise ValueError(f"it is not an entailment model: its labels are {', '.join(labels)}")
        self._columns = [against[0], entailed[0]]

    def logits(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        """For each (premise, hypothesis), the logits of contradiction and of entailment."""
        premises, hypotheses = map(list, zip(*pairs, strict=True))
        tokens = self._tokenizer(premises, hypotheses, truncation=True, max_length=_MAX_TOKENS)

        def forward(batch: list[int]) -> torch.Tensor:
            chosen = {name: [values[index] for index in batch] for name, values in tokens.items()}
            inputs = self._tokenizer.pad(chosen, return_tensors="pt").to(self._model.device)
            logits: torch.Tensor = self._model(**inputs).logits[:, self._columns]
            return logits

        return self._batcher.run([len(ids) for ids in tokens["input_ids"]], forward)
