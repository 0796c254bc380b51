"""Finds the phrases that some texts use far more than others."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

Words = tuple[str, ...]

_LONGEST = 3
_LONGEST_WORD = 24
_FEWEST_USES = 2
_LEAST_KEYNESS = 2
_LONGEST_SAYING = 6
_SHARE_TO_SAY = 0.2
_SHARE_TO_EXTEND = 0.6
_CLAUSE = re.compile(r"(?:[\w'’ -]|(?<=\d)\.(?=\d))+")
_WORD = re.compile(r"\w+(?:['’.-]\w+)*")
_EMPTY_WORDS = frozenset(re.sub("#.*", "", Path(__file__).with_name("empty_words.txt").read_text("utf-8")).split())
_BEFORE_NOUNS = re.compile("the|an?|my|y?our|no|of|for|in|on|with|about|from|new|these|those|m?any|more")
_BEFORE_VERBS = re.compile(r"\w+n'?t|cannot|can|not|to|will|i|you|they|we|never|please")
_JOINING_WORDS = re.compile("an?|and|but|for|i|in|is|it|my|of|on|or|that|the|to|with")


class _Use(NamedTuple):
    spelling: str
    before: str  # the word before it, if any
    is_whole: bool  # false for "slow" in "the slow search"


@dataclass(frozen=True, slots=True)
class Phrase:
    text: str  # as it is most often spelled
    texts: frozenset[int]  # the positions of those that use it
    keyness: float
    is_noun: bool  # these three as far as the English words before it tell
    is_verb: bool
    takes_article: bool

    @property
    def as_noun(self) -> str:
        return f"{'the ' * self.takes_article}{self.text}"


def key_phrases(texts: Sequence[str], others: Sequence[str], most: int) -> list[Phrase]:
    """The most telling first. No two share a word."""
    uses = defaultdict[Words, dict[int, _Use]](dict)
    for position, text in enumerate(texts):
        for words, use in _phrases(text):
            # A use inside a sentence shows more than one in a title.
            if use.before or position not in uses[words]:
                uses[words][position] = use
    uses_here = {words: found for words, found in uses.items() if len(found) >= _FEWEST_USES}
    elsewhere = Counter(words for text in others for words in {each for each, _ in _phrases(text)} & uses.keys())
    here = np.array([len(found) for found in uses_here.values()])
    scores = keyness(here, len(texts), np.array([elsewhere[words] for words in uses_here]), len(others))
    best = sorted(zip(scores.tolist(), uses_here, strict=True), reverse=True)[: 40 * most]
    ranked = {words: score for score, words in best if score > _LEAST_KEYNESS}

    chosen: dict[Words, Phrase] = {}
    for words in ranked:
        if len(chosen) == most:
            break
        enough = _SHARE_TO_EXTEND * len(uses[words])
        longer = [each for each in ranked if len(uses[each]) >= enough and set(words) <= set(each)]
        words = max(longer, key=len)
        if not any(_stems(words) & _stems(each) for each in chosen):
            chosen[words] = _phrase(uses[words], ranked[words])
    return list(chosen.values())


def commonest_saying(phrase: Phrase, texts: Sequence[str]) -> str:
    """The longest run of words around the phrase that several of its texts share: "open" may give "won't open"."""
    runs = Counter[str]()
    for position in phrase.texts:
        clauses = [_WORD.findall(clause) for clause in _CLAUSE.findall(texts[position].replace("’", "'").lower())]
        around = {
            " ".join(words[start:end])
            for words in clauses
            for start in range(len(words))
            for end in range(start + 1, min(start + _LONGEST_SAYING, len(words)) + 1)
            if words[end - 1] not in _EMPTY_WORDS and not _JOINING_WORDS.fullmatch(words[start])
        }
        runs.update(run for run in around if f" {phrase.text.lower()} " in f" {run} ")
    enough = max(_FEWEST_USES, _SHARE_TO_SAY * len(phrase.texts))
    shared = [(run.count(" "), count, run) for run, count in runs.items() if count >= enough]
    return max(shared)[2] if shared else phrase.text


def telling_stems(text: str) -> set[str]:
    return _stems(tuple(word for word in _WORD.findall(text.lower()) if word not in _EMPTY_WORDS))


def keyness(here: np.ndarray, of_here: int, there: np.ndarray, of_there: int) -> np.ndarray:
    """The log-likelihood ratio of two rates against one, negative where the first is the lower."""

    def fit(hits: np.ndarray, total: int) -> np.ndarray:
        return np.asarray(xlogy(hits, hits / max(total, 1)) + xlogy(total - hits, 1 - hits / max(total, 1)))

    ratio = fit(here, of_here) + fit(there, of_there) - fit(here + there, of_here + of_there)
    return np.asarray(np.where(here * of_there >= there * of_here, ratio, -ratio))


def _phrases(text: str) -> Iterator[tuple[Words, _Use]]:
    """Runs of telling words: in lower case, and as used."""
    for clause in _CLAUSE.findall(text.replace("’", "'")):
        spelled = _WORD.findall(clause)
        words = [word.lower() for word in spelled]
        for start, first in enumerate(words):
            if len(first) < 2 or not first[0].isalpha():
                continue
            for end in range(start + 1, min(start + _LONGEST, len(words)) + 1):
                if words[end - 1] in _EMPTY_WORDS or len(words[end - 1]) > _LONGEST_WORD:
                    break
                is_whole = end == len(words) or words[end] in _EMPTY_WORDS
                use = _Use(" ".join(spelled[start:end]), words[start - 1] if start else "", is_whole)
                yield tuple(words[start:end]), use


def _phrase(uses: dict[int, _Use], keyness: float) -> Phrase:
    inside = [use for use in uses.values() if use.before]
    spellings = Counter(use.spelling for use in inside) or Counter(use.spelling.lower() for use in uses.values())
    text = spellings.most_common(1)[0][0]
    is_name = text != text.lower() and not text.isupper()
    is_marked = sum(use.is_whole for use in inside if _BEFORE_NOUNS.fullmatch(use.before)) > len(inside) / 5
    takes_article = sum(use.before in ("the", "my", "new") for use in inside) > len(inside) / 3
    is_verb = sum(_BEFORE_VERBS.fullmatch(use.before) is not None for use in inside) > len(inside) / 3
    return Phrase(text, frozenset(uses), keyness, is_name or is_marked, is_verb, takes_article and not is_name)


def _stems(words: Words) -> set[str]:
    return {word.removesuffix("s")[:5] for word in words}
