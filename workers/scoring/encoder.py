"""What an embedding model offers the scorer, on any device."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

Vectors = NDArray[np.float32]

_MAX_TOKENS = 256


class Encoder(Protocol):
    def encode(self, texts: Sequence[str]) -> Vectors:
        """A unit vector for each text. No text affects another's."""


class Tokeniser:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)

    def __call__(self, texts: Sequence[str]) -> list[list[int]]:
        return [encoding.ids or [0] for encoding in self._tokenizer.encode_batch_fast(list(texts))]


def pools_first_token(folder: Path) -> bool:
    """Whether the model was trained to sum a text up in its first token, and not in the mean of all."""
    file = folder / "1_Pooling" / "config.json"
    pooling = json.loads(file.read_text()) if file.exists() else {}
    return bool(pooling.get("pooling_mode_cls_token")) or pooling.get("pooling_mode") == "cls"


def read_config(folder: Path) -> dict[str, Any]:
    config: dict[str, Any] = json.loads((folder / "config.json").read_text())
    return config


def is_bert_shaped(config: dict[str, Any]) -> bool:
    """The architectures that the fast paths know. Others run through `transformers` as they are."""
    return (
        config.get("model_type") in ("bert", "roberta", "xlm-roberta")
        and config.get("hidden_act") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )


def first_position(config: dict[str, Any]) -> int:
    return 0 if config["model_type"] == "bert" else int(config["pad_token_id"]) + 1


def unit(vectors: Vectors) -> Vectors:
    lengths: Vectors = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.divide(vectors, np.maximum(lengths, 1e-12), dtype=np.float32)
