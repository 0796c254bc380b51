"""The tuned CPU path: int8 in ONNX Runtime, one passage to a run and one run to a core.

A run of its own needs no padding, and keeps the int8 scales, which follow the input, free of other reviews.
"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from workers.scoring.cores import usable_cores
from workers.scoring.encoder import Tokeniser, Vectors, unit

# As it loads, ONNX Runtime would otherwise store a device id and start reporting to its maker.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

GRAPH_FILE = "encoder.onnx"
PROBE_FILE = "probe.onnx"
WORDS_FILE = "words.npy"
PROBE_WIDTH = 64


class CpuEncoder:
    def __init__(self, folder: Path, prepared: Path) -> None:
        self._session = _open(prepared / GRAPH_FILE, careful=_overflows(prepared / PROBE_FILE))
        # Mapped, since reviews use a small part of a multilingual vocabulary.
        self._words = np.asarray(np.load(prepared / WORDS_FILE, mmap_mode="r"))
        self._tokenise = Tokeniser(folder)

    def encode(self, texts: Sequence[str]) -> Vectors:
        tokens = self._tokenise(texts)
        vectors = np.empty((len(texts), self._words.shape[1]), np.float32)
        # The longest go first, so that the cores finish together.
        waiting = iter(sorted(range(len(tokens)), key=lambda index: -len(tokens[index])))

        def work() -> None:
            for index in waiting:
                inputs = {"words": self._words[None, tokens[index]], "positions": np.arange(len(tokens[index]))}
                vectors[index] = self._session.run(None, inputs)[0]

        cores = usable_cores()
        with ThreadPoolExecutor(cores) as threads:
            for worker in [threads.submit(work) for _ in range(cores)]:
                worker.result()
        return unit(vectors)


def _open(graph: Path, careful: bool) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.x64quantprecision", str(int(careful)))
    # The fused kernel for adding and normalising is several times slower than its parts.
    return onnxruntime.InferenceSession(
        graph, options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )


def _overflows(probe: Path) -> bool:
    """Without VNNI, x86's fast int8 instruction saturates. The careful one is exact, at half the speed."""
    total = _open(probe, careful=False).run(None, {"ones": np.ones((1, PROBE_WIDTH), np.float32)})[0]
    return not np.allclose(total, PROBE_WIDTH, rtol=0.01)
