"""Runs a torch model over many token sequences, in batches sized by tokens that shrink when memory runs out."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from workers.scoring.cores import usable_cores
from workers.scoring.encoder import Vectors


class Batcher:
    def __init__(self, device: torch.device) -> None:
        self.token_budget = 32_768 if device.type == "cuda" else 1_024
        torch.set_num_threads(usable_cores())

    def run(self, lengths: Sequence[int], forward: Callable[[list[int]], Vectors]) -> Vectors:
        """Calls `forward` with the indices of sequences of like length, and returns its rows in the first order."""
        order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
        results: dict[int, Vectors] = {}
        while (done := len(results)) < len(order):
            longest = lengths[order[done]]
            batch = order[done : done + max(1, self.token_budget // longest)]
            try:
                with torch.inference_mode():
                    results.update(zip(batch, forward(batch), strict=True))
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise
                # The smaller budget is kept: the memory is unlikely to come back.
                self.token_budget = len(batch) * longest // 2
        return np.array([results[index] for index in range(len(order))])
