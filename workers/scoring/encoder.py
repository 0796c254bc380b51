"""What an embedding model offers the scorer, on any device."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

Vectors = NDArray[np.float32]

MAX_PASSAGE_TOKENS = 128


class Encoder(Protocol):
    def encode(self, reviews: Sequence[Sequence[str]]) -> Vectors:
        """A row for each passage of each review, in order. No review affects another's rows."""


def load_tokenizer(folder: Path) -> Tokenizer:
    tokenizer: Tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_PASSAGE_TOKENS)
    return tokenizer


def pools_first_token(folder: Path) -> bool:
    """Whether the model was trained to sum a text up in its first token, and not in the mean of all."""
    file = folder / "1_Pooling" / "config.json"
    pooling = json.loads(file.read_text()) if file.exists() else {}
    return bool(pooling.get("pooling_mode_cls_token")) or pooling.get("pooling_mode") == "cls"


def unit(vectors: Vectors) -> Vectors:
    lengths: Vectors = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.divide(vectors, np.maximum(lengths, 1e-12), dtype=np.float32)
