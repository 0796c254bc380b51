"""Cuts a review into passages, so that praise of one feature does not hide a complaint about another."""

import re
from collections.abc import Iterator
from itertools import pairwise

from models.records import UNSTORABLE

Span = tuple[int, int]

# The stores allow at most 8,000 characters. Beyond these limits, the start and the end are read.
_MAX_CHARACTERS = 8_000
_MAX_PASSAGES = 40
_LONGEST_PASSAGE = 240
_SHORTEST_PASSAGE = 8

_TURNS = (
    "but|however|although|except|unfortunately|mais|cependant|par contre|sauf|pero|sin embargo|aber|jedoch|leider"
    "|porém|però|maar|ama|ancak|tapi|tetapi|namun|nhưng|но|однако|але|لكن|ولكن|लेकिन"
)
_ADDITIONS = "also|plus|secondly|another|de plus|además|außerdem"
_TURN = re.compile(
    rf"\s(?=(?:{_TURNS})\b)|(?<=[.!?,;\n])\s?(?=(?:{_ADDITIONS})\b)|(?<=[，。])(?=但|可是|不过|しかし|でも)"
    r"|(?<=が、)|(?<=지만)\s",
    re.IGNORECASE,
)
_PRAISE = re.compile(
    r"\b(?:lov(?:e|ed|ing)|great|good|nice|excellent|amazing|awesome|perfect|perfectly|beautiful|fantastic|wonderful|best"
    r"|handy|adore|super|génial|parfait|encanta|genial|excelente|toll|klasse|adoro|ótimo|ottim[oa]|bagus|mantap)\b",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
# The best places to cut a long passage come first.
_PAUSES = [re.compile(rf"(?s).*{mark}") for mark in (r"(?:\n|[.!?…؟।]\s|[。！？])", r"[.!?,;，、]", r"\s")]


def printable(text: str) -> str:
    """The text, at the same length, without the characters that tokenizers refuse."""
    return UNSTORABLE.sub(" ", text)


def split_passages(text: str) -> list[Span]:
    """At least one, in order. A new one starts at a word such as "but", around praise, or after a few sentences."""
    half = _MAX_CHARACTERS // 2
    parts = [(0, len(text))] if len(text) <= _MAX_CHARACTERS else [(0, half), (len(text) - half, len(text))]
    spans = [
        _trimmed(text, start, end)
        for part in parts
        for turn in _at_turns(text, *part)
        for mood in _around_praise(text, *turn)
        for start, end in _at_pauses(text, *mood)
        if text[start:end].strip()
    ]
    if len(spans) > _MAX_PASSAGES:
        spans = spans[: _MAX_PASSAGES // 2] + spans[-_MAX_PASSAGES // 2 :]
    return spans or [(0, 0)]


def _at_turns(text: str, start: int, end: int) -> Iterator[Span]:
    for turn in _TURN.finditer(text, start, end):
        if turn.start() - start >= _SHORTEST_PASSAGE and end - turn.end() >= _SHORTEST_PASSAGE:
            yield start, turn.start()
            start = turn.end()
    yield start, end


def _around_praise(text: str, start: int, end: int) -> Iterator[Span]:
    """A cut at every sentence would be slower, and no more accurate."""
    cuts = [start, *(found.end() for found in _SENTENCE_END.finditer(text, start, end)), end]
    praises = [_PRAISE.search(text, *sentence) is not None for sentence in pairwise(cuts)]
    for cut, (before, after) in zip(cuts[1:], pairwise(praises), strict=False):
        if before != after and min(cut - start, end - cut) >= _SHORTEST_PASSAGE:
            yield start, cut
            start = cut
    yield start, end


def _at_pauses(text: str, start: int, end: int) -> Iterator[Span]:
    while end - start > _LONGEST_PASSAGE:
        earliest, latest = start + _LONGEST_PASSAGE // 4, min(start + _LONGEST_PASSAGE, end - _SHORTEST_PASSAGE)
        cut = next((found.end() for pause in _PAUSES if (found := pause.match(text, earliest, latest))), latest)
        yield start, cut
        start = cut
    yield start, end


def _trimmed(text: str, start: int, end: int) -> Span:
    passage = text[start:end]
    return end - len(passage.lstrip()), start + len(passage.rstrip())
