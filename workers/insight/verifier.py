"""Asks whether a passage entails a statement."""

import re
from collections.abc import Sequence

import numpy as np
from transformers import AutoModelForSequenceClassification

from workers.insight.runtime import LeanModel
from workers.scoring.encoder import Vectors
from workers.scoring.entailment import label_column
from workers.scoring.hub import blaming

ENTAILED = 0.25  # these models are strict: unrelated text seldom gets a tenth

_MAX_TOKENS = 96
_OWN_VOICE = {"Users are": "I am", "Users": "I", "their": "my"}


class Verifier:
    """Unlike a scorer's entailment, it counts "neutral" against a statement: being on its topic is not enough."""

    def __init__(self, name: str) -> None:
        self._lean = LeanModel(AutoModelForSequenceClassification, name)
        self._lean.compact()
        with blaming(name):
            self._column = label_column(self._lean.model, "entail")
        self.tokens_read = 0

    def chances(self, pairs: Sequence[tuple[str, str]]) -> Vectors:
        """For each passage and statement, the chance of entailment."""
        if not pairs:
            return np.zeros(0, np.float32)
        tokens = [
            self._lean.tokenizer(passage, _as_hypothesis(statement), truncation=True, max_length=_MAX_TOKENS)
            for passage, statement in pairs
        ]
        self.tokens_read += sum(len(each["input_ids"]) for each in tokens)
        return self._lean.run(
            tokens, lambda inputs: self._lean.model(**inputs).logits.float().softmax(-1)[:, self._column]
        )


def _as_hypothesis(statement: str) -> str:
    """A review speaks for its writer alone, so it entails "I want it back" and not "Users want it back"."""
    statement = re.sub(r"^Users (say|report) (that )?", "", statement)
    statement = re.sub(r"^Users complain about", "There is a problem with", statement)
    statement = re.sub(r"^Users( are)?\b|\btheir\b", lambda found: _OWN_VOICE[found[0]], statement)
    statement = re.sub("[“”]", "", statement)
    return f"{statement[:1].upper()}{statement[1:]}."
