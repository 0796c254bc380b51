"""Runs a small `transformers` model within the memory that the stack can spare."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import torch
from transformers import AutoTokenizer
from transformers.utils import logging

from workers.scoring.batches import Batcher
from workers.scoring.devices import has_gpu
from workers.scoring.encoder import Vectors
from workers.scoring.entailment import half_precision
from workers.scoring.hub import blaming, model_folder

# oneDNN keeps a kernel for each shape of batch, and few shapes come twice.
for _name in "ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY":
    os.environ.setdefault(_name, "16")


class LeanModel:
    def __init__(self, kind: Any, name: str, generates: bool = False) -> None:
        """`kind` is one of the `AutoModelFor...` classes."""
        folder = model_folder(name)
        logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        self._device = torch.device("cuda" if has_gpu() else "cpu")
        self._precision = half_precision(self._device) or torch.float32
        self._load = partial(kind.from_pretrained, folder, dtype=self._precision if generates else "auto")
        with blaming(name):
            self.model, report = self._load(output_loading_info=True)
            if report["missing_keys"]:
                raise ValueError(f"it is another kind of model, and lacks {min(report['missing_keys'])}")
            self.tokenizer: Any = AutoTokenizer.from_pretrained(folder)
        self.model.requires_grad_(False).eval().to(self._device)
        self._batcher = Batcher(self._device)

    def compact(self) -> None:
        """Converts all but the word vectors, which stay mapped from their file: reviews use few of them."""
        precision, words = self._precision, self.model.get_input_embeddings()
        words.register_forward_hook(lambda _module, _ids, vectors: vectors.to(precision))
        for weights in self.model.parameters():
            if weights is not words.weight:
                weights.data = weights.data.to(self._device, precision, copy=True)
        # They come from a fresh mapping, so that the first one goes, with all the pages that were read from it.
        words.weight.data = self._load().get_input_embeddings().weight.data.to(self._device)

    def run(self, tokens: Sequence[Mapping[str, list[int]]], forward: Callable[[Any], torch.Tensor]) -> Vectors:
        """A row for each tokenised text."""

        def step(batch: list[int]) -> Vectors:
            inputs = self.tokenizer.pad([tokens[index] for index in batch], return_tensors="pt")
            return forward(inputs.to(self._device)).float().cpu().numpy()

        return self._batcher.run([len(each["input_ids"]) for each in tokens], step)
