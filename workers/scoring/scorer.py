"""What every scorer offers. Importing this loads no model and no heavy library."""

from collections.abc import Sequence
from typing import Protocol

from models.records import Feature, Finding

# Raise it with any change that alters findings: stored history is then scored again.
SCORER_VERSION = 6

DEFAULT_MODELS = {
    "default": "ibm-granite/granite-embedding-107m-multilingual",
    "reference": "facebook/bart-large-mnli",
}
SCORER_NAMES = tuple(DEFAULT_MODELS)


class Scorer(Protocol):
    """Scoring has two steps, so that a changed label set repeats only the cheap one."""

    def read(self, texts: Sequence[str]) -> list[bytes]:
        """The costly step, which knows no label set: one reading for each text, small enough to store."""

    def judge(
        self, readings: Sequence[bytes], ratings: Sequence[int | None], features: Sequence[Feature]
    ) -> list[Finding]:
        """One finding for each reading."""

    def mentions(self, readings: Sequence[bytes], features: Sequence[Feature]) -> list[set[str]]:
        """For each reading, the features that it speaks of, in whatever tone."""
