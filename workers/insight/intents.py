"""A review's intent: a masked model fills the gaps in a template, and its liking for each label word is a vote."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForMaskedLM

from models.errors import BadInputError, ModelError
from models.insight_config import MASK, REVIEW, IntentConfig
from models.records import Intent
from workers.insight.index import as_prose
from workers.insight.runtime import LeanModel
from workers.insight.sampling import opening
from workers.scoring.encoder import Vectors

MODEL = "FacebookAI/roberta-base"
TEMPLATE = f'Review: "{REVIEW}" It is {MASK}. Type of feedback: {MASK}.'
WORDS = {
    Intent.BUG: "crash crashing malfunction bug bugs broken error fault slow unstable frozen intermittent",
    Intent.FEATURE_REQUEST: "suggestion suggested request requested needed required necessary omitted preferable",
    Intent.PRAISE: "good wonderful great excellent solid friendly enthusiastic positive",
    Intent.QUESTION: "question questions asking curious unanswered",
    Intent.OTHER: "trash garbage offensive boring insulting meaningless propaganda hateful",
}
# Few reviews are questions, though many hold a question mark.
_HANDICAPS = {Intent.QUESTION: 1.0}
_REVIEW_TOKENS = 96


class IntentReader:
    def __init__(self, config: IntentConfig) -> None:
        name = config.model or MODEL
        self._lean = LeanModel(AutoModelForMaskedLM, name)
        self._tokenizer = self._lean.tokenizer
        if self._tokenizer.mask_token is None:
            raise ModelError(f"{name} is not a masked language model")
        self._template = (config.template or TEMPLATE).replace(MASK, self._tokenizer.mask_token)
        words = {intent: config.words.get(intent, WORDS[intent].split()) for intent in Intent}
        self._lean.model.set_output_embeddings(self._verbalizer(self._first_tokens(words, name)))
        self._lean.compact()
        # A model likes some words whatever the review says, so its usual liking is taken off.
        lines = Path(__file__).with_name("calibration.txt").read_text("utf-8").splitlines()
        self._usual = self._votes([line for line in lines if not line.startswith("#")]).mean(axis=0)
        self._usual += [_HANDICAPS.get(intent, 0) for intent in Intent]

    def intents(self, texts: Sequence[str]) -> list[Intent]:
        distinct = list(dict.fromkeys(filter(None, texts)))
        best = (self._votes(distinct) - self._usual).argmax(axis=1) if distinct else []
        found = {text: list(Intent)[at] for text, at in zip(distinct, best, strict=True)}
        return [found.get(text, Intent.OTHER) for text in texts]

    def _votes(self, texts: Sequence[str]) -> Vectors:
        def forward(inputs: Any) -> torch.Tensor:
            gaps = (inputs["input_ids"] == self._tokenizer.mask_token_id)[..., None]
            votes: torch.Tensor = (self._lean.model(**inputs).logits.float() * gaps).sum(dim=1) / gaps.sum(dim=1)
            return votes

        prompts = [self._template.replace(REVIEW, self._shortened(text)) for text in texts]
        return self._lean.run([self._tokenizer(prompt) for prompt in prompts], forward)

    def _shortened(self, text: str) -> str:
        """A review that spells out the model's mask token must not open a gap of its own."""
        text = re.sub("|".join(map(re.escape, self._tokenizer.all_special_tokens)), " ", as_prose(opening(text)))
        spans = self._tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)["offset_mapping"]
        return text[: spans[_REVIEW_TOKENS][0]] if len(spans) > _REVIEW_TOKENS else text

    def _first_tokens(self, words: dict[Intent, list[str]], name: str) -> list[list[int]]:
        """A gap holds one token, so a longer word stands by its first."""
        owners: dict[int, tuple[Intent, str]] = {}
        for intent in Intent:
            for word in words[intent]:
                pieces = self._tokenizer(f" {word}", add_special_tokens=False)["input_ids"]
                token = next((each for each in pieces if self._tokenizer.decode(each).strip()), None)
                if token in (None, self._tokenizer.unk_token_id):
                    raise BadInputError(f"{name} does not know the label word {word!r}")
                other_intent, other_word = owners.setdefault(token, (intent, word))
                if other_intent is not intent:
                    both = f"{other_word!r} ({other_intent}) and {word!r} ({intent})"
                    raise BadInputError(f"the label words {both} start with the same token of {name}; change one")
        return [[token for token, (owner, _) in owners.items() if owner is intent] for intent in Intent]

    def _verbalizer(self, tokens: list[list[int]]) -> torch.nn.Linear:
        """In place of the layer that scores the whole vocabulary: the mean logit of each intent's words."""
        vocabulary = self._lean.model.get_output_embeddings().weight
        layer = torch.nn.Linear(vocabulary.shape[1], len(tokens)).requires_grad_(False)
        means = torch.stack([vocabulary[own].float().mean(dim=0) for own in tokens])
        # Only the differences count, and without what all share they lose less in half precision.
        layer.weight.copy_(means - means.mean(dim=0))
        layer.bias.zero_()
        return layer
