"""The low-rank change to the default model's weights that `synthetic.tuning` learned from synthetic reviews."""

import hashlib
from pathlib import Path

import numpy as np
from safetensors import safe_open

from workers.scoring.encoder import Vectors

ADAPTER_FILE = Path(__file__).with_name("adapter.safetensors")
WEIGHTS_FILE = "model.safetensors"

_SAMPLE_BYTES = 1 << 20


def fingerprint(folder: Path) -> str:
    """Tells models apart by the end of their weights, so that a copy in a folder is known too."""
    file = folder / WEIGHTS_FILE
    if not file.exists():
        return ""
    with file.open("rb") as weights:
        weights.seek(max(0, file.stat().st_size - _SAMPLE_BYTES))
        return hashlib.sha256(weights.read()).hexdigest()


def weight_changes(folder: Path) -> dict[str, Vectors]:
    """What to add to each named weight of the model in `folder`: nothing, unless the adapter was made for it."""
    with safe_open(ADAPTER_FILE, "numpy") as adapter:
        if adapter.metadata()["fingerprint"] != fingerprint(folder):
            return {}
        factors = {name: adapter.get_tensor(name).astype(np.float64) for name in adapter.keys()}  # noqa: SIM118
    layers = [name.removesuffix(".up") for name in factors if name.endswith(".up")]
    return {f"{name}.weight": (factors[f"{name}.up"] @ factors[f"{name}.down"]).astype(np.float32) for name in layers}
