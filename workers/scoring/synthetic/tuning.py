"""Rebuilds the default model's adapter from the synthetic corpus: `python -m workers.scoring.synthetic.tuning`.

It learns a low-rank change to each linear layer (LoRA), so that a passage lies near the features that
it complains about, and shows whether it complains. Raise SCORER_VERSION after running it.
"""

import random
from collections.abc import Sequence

import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn
from torch.nn import functional
from tqdm import trange  # type: ignore[import-untyped]
from transformers import AutoModel

from workers.scoring.adapter import ADAPTER_FILE, fingerprint
from workers.scoring.encoder import Tokeniser
from workers.scoring.hub import model_folder
from workers.scoring.scorer import DEFAULT_MODELS
from workers.scoring.synthetic.corpus import Topic, read_corpus
from workers.scoring.synthetic.reviews import Composer, Part, SyntheticReview
from workers.scoring.torch_encoder import padded_states, pooled

_STEPS = 260
_WARM_UP_STEPS = 10
_REVIEWS_PER_STEP = 48
_RANK = 16
_LEARNING_RATE = 7e-4
_KEPT_SHARE = 0.5  # going only part of the way keeps more of what the model knew about other topics
_SHARPNESS = 20
_SEQUENCES_PER_PASS = 16
_SHARE_OF_ABSENT_TOPICS = 0.1


class _LowRank(nn.Module):
    def __init__(self, base: nn.Linear) -> None:
        super().__init__()
        self.base = base.bfloat16()
        self.down = nn.Parameter(torch.randn(_RANK, base.in_features) / base.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(base.out_features, _RANK))

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        unchanged: torch.Tensor = self.base(states)
        return unchanged + functional.linear(functional.linear(states, self.down), self.up)


class _Tuning:
    def __init__(self) -> None:
        self._folder = model_folder(DEFAULT_MODELS["default"])
        self._tokenise = Tokeniser(self._folder)
        self._model = AutoModel.from_pretrained(self._folder, dtype=torch.float32).requires_grad_(False).eval()
        for name, module in list(self._model.named_modules()):
            if name.startswith("encoder.") and isinstance(module, nn.Linear):
                self._model.set_submodule(name, _LowRank(module))
        self._factors = {name: values for name, values in self._model.named_parameters() if values.requires_grad}
        # These two only shape the encoder. `heads.py` fits the heads that are used.
        self._tone = nn.Linear(self._model.config.hidden_size, 2)
        self._no_topic = nn.Parameter(torch.tensor([0.55]))
        self._corpus = read_corpus()
        self._topics = [*self._corpus.topics, self._corpus.broad]

    def run(self) -> None:
        groups = [(self._factors.values(), _LEARNING_RATE), (self._tone.parameters(), 1e-2), ([self._no_topic], 3e-3)]
        optimiser = torch.optim.Adam([{"params": list(values), "lr": rate} for values, rate in groups])
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: min((step + 1) / _WARM_UP_STEPS, 1 - step / _STEPS)
        )
        composer = Composer(self._corpus)
        for _ in trange(_STEPS):
            optimiser.zero_grad()
            torch.autograd.backward(self._loss([composer.review() for _ in range(_REVIEWS_PER_STEP)]))
            nn.utils.clip_grad_norm_(self._factors.values(), 1.0)
            optimiser.step()
            schedule.step()
        factors = {name: (values.detach() * _KEPT_SHARE**0.5).half() for name, values in self._factors.items()}
        save_file(factors, ADAPTER_FILE, {"fingerprint": fingerprint(self._folder)})

    def _loss(self, reviews: Sequence[SyntheticReview]) -> torch.Tensor:
        vectors = self._embed([review.text for review in reviews])
        targets = np.array([self._target(review.main_parts) for review in reviews])
        # Praised topics are shown too: they are the wrong answers that are hardest to refuse.
        mentioned = [part.topic for review in reviews for part in review.parts]
        shown = [
            at
            for at, topic in enumerate(self._topics)
            if targets[:, at].any() or topic in mentioned or random.random() < _SHARE_OF_ABSENT_TOPICS
        ]
        features = self._embed([_wording(self._topics[at]) for at in shown])
        logits = _SHARPNESS * torch.cat([vectors @ features.T, self._no_topic.expand(len(vectors), 1)], dim=1)
        return (
            functional.cross_entropy(logits, torch.from_numpy(targets[:, [*shown, -1]]))
            + self._tone_loss(vectors, 0, [review.complains for review in reviews])
            + self._tone_loss(vectors, 1, [review.malfunction for review in reviews]) / 2
        )

    def _tone_loss(self, vectors: torch.Tensor, column: int, truths: list[bool]) -> torch.Tensor:
        softened = torch.tensor(truths) * 0.96 + 0.02
        return functional.binary_cross_entropy_with_logits(10 * self._tone(vectors)[:, column], softened)

    def _target(self, parts: Sequence[Part]) -> list[float]:
        """How much of the parts belongs to each topic, and last, to none."""
        shares = np.zeros(len(self._topics) + 1)
        for part in parts:
            shares[:-1] += [topic is part.topic or topic.names[0] in part.sentence.also for topic in self._topics]
        if not shares.any():
            shares[-1] = 1
        elif any(part.sentence.malfunction for part in parts):
            shares[-2] += 0.15  # every malfunction belongs a little to the broad topic
        return [float(share) for share in shares / shares.sum()]

    def _embed(self, texts: Sequence[str]) -> torch.Tensor:
        tokens = self._tokenise(texts)
        order = np.argsort([len(ids) for ids in tokens], kind="stable")
        rows = []
        for start in range(0, len(order), _SEQUENCES_PER_PASS):
            batch = [tokens[index] for index in order[start : start + _SEQUENCES_PER_PASS]]
            with torch.autocast("cpu", torch.bfloat16):
                rows.append(pooled(padded_states(self._model, batch), batch, first_token=True))
        return functional.normalize(torch.cat(rows))[np.argsort(order).tolist()]


def _wording(topic: Topic) -> str:
    name, definition = random.choice(topic.names), random.choice(topic.definitions)
    return random.choice([name, definition, f"{name}: {definition}", f"{name}: {definition}"])


if __name__ == "__main__":
    random.seed(0)
    torch.manual_seed(0)
    _Tuning().run()
