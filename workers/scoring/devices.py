"""Chooses where a model runs. Torch is not imported where there plainly is no GPU and the CPU path will do."""

import ctypes
import sys
from pathlib import Path

from workers.scoring.cpu_encoder import GRAPH_FILE, CpuEncoder
from workers.scoring.encoder import Encoder


def open_encoder(folder: Path, prepared: Path, gpu: bool) -> Encoder:
    if not gpu and (prepared / GRAPH_FILE).exists():
        return CpuEncoder(folder, prepared)
    import torch

    from workers.scoring.torch_encoder import TorchEncoder

    return TorchEncoder(folder, torch.device("cuda" if gpu else "cpu"), torch.float16 if gpu else torch.float32)


def has_gpu() -> bool:
    if not has_driver():
        return False
    import torch

    return torch.cuda.is_available()


def has_driver() -> bool:
    if Path("/dev/kfd").exists():  # AMD's, which a ROCm build of torch presents as CUDA
        return True
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
