"""The tuned CPU path: int8 in ONNX Runtime, one review to a run and one run to a core.

A run of its own needs no padding, and keeps the int8 scales, which follow the input, free of other reviews.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime

from workers.scoring.cores import usable_cores
from workers.scoring.encoder import Vectors, load_tokenizer, pools_first_token

GRAPH_FILE = "encoder.onnx"
WORDS_FILE = "words.npy"

_APART = np.float32(-10_000)


class CpuEncoder:
    def __init__(self, folder: Path, prepared: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # Without VNNI, the usual int8 instruction overflows; this picks an exact one there.
        options.add_session_config_entry("session.x64quantprecision", "1")
        self._session = onnxruntime.InferenceSession(prepared / GRAPH_FILE, options, ["CPUExecutionProvider"])
        # Mapped, since reviews use a small part of a multilingual vocabulary.
        self._words = np.asarray(np.load(prepared / WORDS_FILE, mmap_mode="r"))
        self._tokenizer = load_tokenizer(folder)
        self._first_token = pools_first_token(folder)

    def encode(self, reviews: Sequence[Sequence[str]]) -> Vectors:
        with ThreadPoolExecutor(usable_cores()) as threads:
            return np.concatenate(list(threads.map(self._encode_review, reviews)))

    def _encode_review(self, passages: Sequence[str]) -> Vectors:
        tokens = [self._tokenizer.encode(passage).ids for passage in passages]
        lengths = np.array([len(ids) for ids in tokens])
        owners = np.repeat(np.arange(len(tokens)), lengths)
        positions = np.concatenate([np.arange(length) for length in lengths])
        members = owners == np.arange(len(tokens))[:, None]
        pooling = members & (positions == 0) if self._first_token else members / lengths[:, None]
        inputs = {
            "words": self._words[np.concatenate(tokens)][None],
            "positions": positions[None],
            "bias": (_APART * (owners != owners[:, None]))[None, None],
            "pooling": pooling.astype(np.float32)[None],
        }
        vectors: Vectors = self._session.run(None, inputs)[0][0]
        return vectors
