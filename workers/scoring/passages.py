"""Cuts a review into passages, so that praise of one feature does not hide a complaint about another."""

import re

Span = tuple[int, int]

# The stores allow at most 8,000 characters. Beyond these limits, the start and the end are read.
_MAX_CHARACTERS = 8_000
_MAX_PASSAGES = 32
_LONGEST_PASSAGE = 240
_SHORTEST_PASSAGE = 8

_CONTRASTS = (
    "but|however|although|except|unfortunately|mais|cependant|par contre|sauf|pero|sin embargo|aber|jedoch|leider"
    "|porém|però|maar|ale|ama|ancak|tapi|tetapi|namun|nhưng|но|однако|але|لكن|ولكن|लेकिन"
)
_BREAK = re.compile(
    rf"\n\s*|(?<=[.!?;…؟।])\s+|(?<=[。！？；])(?![。！？；])|(?<=[^\W\d]{{2}}[.!?])(?=[A-ZÀ-Ý][^\W\d_A-Z])"
    rf"|\s(?=(?i:{_CONTRASTS})\b)|(?<=，)(?=但|可是|不过)|(?<=が、)|(?<=지만)\s|(?<=는데)\s"
)
_SURROGATES = re.compile(r"[\x00\ud800-\udfff]")


def printable(text: str) -> str:
    """The text, at the same length, without the characters that tokenizers refuse."""
    return _SURROGATES.sub(" ", text)


def split_passages(text: str) -> list[Span]:
    """At least one passage, in order: sentences, cut again before words such as "but"."""
    if len(text) <= _MAX_CHARACTERS:
        spans = _split(text, 0, len(text))
    else:
        half = _MAX_CHARACTERS // 2
        spans = _split(text, 0, half) + _split(text, len(text) - half, len(text))
    if len(spans) > _MAX_PASSAGES:
        spans = spans[: _MAX_PASSAGES // 2] + spans[-_MAX_PASSAGES // 2 :]
    return spans or [(0, min(len(text), _LONGEST_PASSAGE))]


def _split(text: str, start: int, stop: int) -> list[Span]:
    spans: list[Span] = []
    for end, following in [*(found.span() for found in _BREAK.finditer(text, start, stop)), (stop, stop)]:
        if end - start < _SHORTEST_PASSAGE and end < stop:
            continue  # "1." or "But" belongs to what follows
        while end - start > _LONGEST_PASSAGE:
            cut = _soft_break(text, start, end)
            spans.append((start, cut))
            start = cut
        spans.append((start, end))
        start = following
    return [_trimmed(text, *span) for span in spans if text[span[0] : span[1]].strip()]


def _soft_break(text: str, start: int, end: int) -> int:
    """Where to cut a run-on sentence: after a comma if there is one, else between words."""
    latest = start + min(_LONGEST_PASSAGE, (end - start) * 2 // 3)
    for mark in ",， ":
        if (found := text.rfind(mark, (start + latest) // 2, latest)) >= 0:
            return found + 1
    return latest


def _trimmed(text: str, start: int, end: int) -> Span:
    passage = text[start:end]
    return end - len(passage.lstrip()), start + len(passage.rstrip())
