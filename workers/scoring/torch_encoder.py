"""The encoder in torch: for a GPU, in half precision, and for architectures that the CPU path does not know."""

from collections.abc import Sequence
from itertools import accumulate, chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AttentionInterface, AutoModel, PreTrainedModel

from workers.scoring.adapter import weight_changes
from workers.scoring.batches import Batcher
from workers.scoring.encoder import (
    Tokeniser,
    Vectors,
    first_position,
    is_bert_shaped,
    pools_first_token,
    read_config,
    unit,
)

Batch = Sequence[Sequence[int]]


class TorchEncoder:
    def __init__(self, folder: Path, device: torch.device, dtype: torch.dtype) -> None:
        self._packs = is_bert_shaped(read_config(folder))
        attention = "gripewatch_packed" if self._packs else None
        self.model = AutoModel.from_pretrained(folder, dtype=torch.float32, attn_implementation=attention)
        for name, change in weight_changes(folder).items():
            self.model.get_parameter(name).data += torch.from_numpy(change)
        self.model.to(device, dtype).eval()
        self.batcher = Batcher(device)
        self._tokenise = Tokeniser(folder)
        self._first_token = pools_first_token(folder)

    def encode(self, texts: Sequence[str]) -> Vectors:
        tokens = self._tokenise(texts)
        states = packed_states if self._packs else padded_states

        def forward(indices: list[int]) -> Vectors:
            batch = [tokens[index] for index in indices]
            return pooled(states(self.model, batch), batch, self._first_token).cpu().numpy()

        return unit(self.batcher.run([len(ids) for ids in tokens], forward))


def padded_states(model: PreTrainedModel, batch: Batch) -> torch.Tensor:
    """The last state of every token of the batch, end to end."""
    lengths = torch.tensor([len(ids) for ids in batch], device=model.device)
    real = torch.arange(max(len(ids) for ids in batch), device=model.device) < lengths[:, None]
    ids = torch.full(real.shape, getattr(model.config, "pad_token_id", None) or 0, device=model.device)
    ids[real] = _joined(batch, model.device)
    states: torch.Tensor = model(input_ids=ids, attention_mask=real.long()).last_hidden_state[real]
    return states


def packed_states(model: PreTrainedModel, batch: Batch) -> torch.Tensor:
    """The same with no padding anywhere: the batch is one sequence, which attention alone takes apart."""
    lengths = [len(ids) for ids in batch]
    ids = _joined(batch, model.device)[None]
    positions = _joined([range(length) for length in lengths], model.device)[None]
    states: torch.Tensor = model(
        input_ids=ids,
        token_type_ids=torch.zeros_like(ids),
        position_ids=positions + first_position(model.config.to_dict()),
        bounds=torch.tensor([0, *accumulate(lengths)], device=model.device),
        extremes=(min(lengths), max(lengths)),
    ).last_hidden_state[0]
    return states


def pooled(states: torch.Tensor, batch: Batch, first_token: bool) -> torch.Tensor:
    starts = torch.tensor([0, *accumulate(map(len, batch[:-1]))], device=states.device)
    if first_token:
        return states[starts].float()
    every_token = torch.arange(len(states), device=states.device)
    return torch.nn.functional.embedding_bag(every_token, states.float(), starts, mode="mean")


def _joined(parts: Batch, device: torch.device) -> torch.Tensor:
    return torch.from_numpy(np.fromiter(chain.from_iterable(parts), np.int64)).to(device)


def _packed_attention(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    mask: None,
    *,
    bounds: torch.Tensor,
    extremes: tuple[int, int],
    **_: Any,
) -> tuple[torch.Tensor, None]:
    """On a GPU, torch gives jagged tensors to its variable-length FlashAttention kernel."""

    def jagged(heads: torch.Tensor) -> torch.Tensor:
        tokens = heads[0].transpose(0, 1).contiguous()
        nested = torch.nested.nested_tensor_from_jagged(tokens, bounds, min_seqlen=extremes[0], max_seqlen=extremes[1])
        return nested.transpose(1, 2)

    mixed = torch.nn.functional.scaled_dot_product_attention(jagged(query), jagged(key), jagged(value))
    return mixed.transpose(1, 2).values()[None], None


AttentionInterface.register("gripewatch_packed", _packed_attention)
