"""Writes the files of the CPU path: `python -m workers.scoring.conversion MODEL_FOLDER TARGET_FOLDER`."""

import json
import sys
from pathlib import Path

import ml_dtypes  # noqa: F401 - teaches numpy bfloat16, in which some models are stored
import numpy as np
from safetensors.numpy import load_file

from workers.scoring.cpu_encoder import GRAPH_FILE, WORDS_FILE
from workers.scoring.onnx_graph import build_graph


def convert(folder: Path, target: Path) -> None:
    weights = {
        name.removeprefix("bert.").removeprefix("roberta."): values.astype(np.float32, copy=False)
        for name, values in load_file(folder / "model.safetensors").items()
    }
    config = json.loads((folder / "config.json").read_text())
    (target / GRAPH_FILE).write_bytes(build_graph(config, weights).SerializeToString())
    np.save(target / WORDS_FILE, weights["embeddings.word_embeddings.weight"].astype(np.float16))


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
