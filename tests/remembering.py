"""Hundreds of tests score the same synthetic sentences, so the real model is loaded once and reads each once."""

from functools import cache

import numpy as np

from workers.scoring.cpu_encoder import CpuEncoder
from workers.scoring.devices import open_encoder


class RememberingEncoder:
    def __init__(self, real):
        self.real, self._vectors = real, {}

    def encode(self, texts):
        new = [text for text in dict.fromkeys(texts) if text not in self._vectors]
        self._vectors.update(zip(new, vectors := self.real.encode(new), strict=True))
        return np.array([self._vectors[text] for text in texts]) if texts else vectors


@cache
def open_remembering_encoder(folder, prepared, gpu):
    """Only on the CPU path is a text's vector the same in any batch."""
    encoder = open_encoder(folder, prepared, gpu)
    return RememberingEncoder(encoder) if isinstance(encoder, CpuEncoder) else encoder
