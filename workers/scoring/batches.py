"""Runs a torch model over many token sequences, in batches sized by tokens that shrink when memory runs out."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray


class Batcher:
    def __init__(self, token_budget: int) -> None:
        self.token_budget = token_budget

    def run(self, lengths: Sequence[int], forward: Callable[[list[int]], torch.Tensor]) -> NDArray[np.float32]:
        """Calls `forward` with the indices of sequences of like length, and returns its rows in the first order."""
        order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
        results: list[torch.Tensor] = []
        done = 0
        while done < len(order):
            longest = lengths[order[done]]
            batch = order[done : done + max(1, self.token_budget // longest)]
            try:
                with torch.inference_mode():
                    results.append(forward(batch))
                done += len(batch)
            except torch.OutOfMemoryError:
                if len(batch) == 1:
                    raise
                # The smaller budget is kept: the memory is unlikely to come back.
                self.token_budget = len(batch) * longest // 2
        rows: NDArray[np.float32] = torch.cat(results).float().cpu().numpy()
        return rows[np.argsort(order)]
