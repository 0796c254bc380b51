"""Prepares a model: `python -m workers.scoring.conversion MODEL_FOLDER TARGET_FOLDER`. See `preparation`."""

import sys
from pathlib import Path

import ml_dtypes  # noqa: F401 - teaches numpy bfloat16, in which some models are stored
import numpy as np
from safetensors.numpy import load_file

from workers.scoring.adapter import WEIGHTS_FILE, weight_changes
from workers.scoring.cpu_encoder import GRAPH_FILE, PROBE_FILE, PROBE_WIDTH, WORDS_FILE
from workers.scoring.devices import open_encoder
from workers.scoring.encoder import is_bert_shaped, pools_first_token, read_config
from workers.scoring.heads import fit_heads
from workers.scoring.onnx_graph import build_graph, build_probe


def prepare(folder: Path, target: Path) -> None:
    if is_bert_shaped(read_config(folder)) and (folder / WEIGHTS_FILE).exists():
        _convert(folder, target)
    # Always on the CPU, so that a GPU worker and a CPU worker judge with the same heads.
    fit_heads(open_encoder(folder, target, gpu=False)).save(target)


def _convert(folder: Path, target: Path) -> None:
    weights = {
        name.removeprefix("bert.").removeprefix("roberta."): values.astype(np.float32, copy=False)
        for name, values in load_file(folder / WEIGHTS_FILE).items()
    }
    weights |= {name: weights[name] + change for name, change in weight_changes(folder).items()}
    graph = build_graph(read_config(folder), weights, pools_first_token(folder))
    (target / GRAPH_FILE).write_bytes(graph.SerializeToString())
    (target / PROBE_FILE).write_bytes(build_probe(PROBE_WIDTH).SerializeToString())
    np.save(target / WORDS_FILE, weights["embeddings.word_embeddings.weight"].astype(np.float16))


if __name__ == "__main__":
    prepare(Path(sys.argv[1]), Path(sys.argv[2]))
