"""Cuts a review, or a search, into terms. A review matches when it has every term of the search."""

import hashlib
from collections.abc import Iterator, Mapping
from functools import lru_cache

import regex

from models.normal_form import normalized

TERMS = 2**44  # a term is a hash below this
MAX_SEARCHED_LENGTH = 20_000  # beyond it, the start and the end, as the scorer reads them
_SHORTEST_START = 4  # "crash" finds "crashes", but "log" does not find "logo"
_LONGEST_WORD = 24
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_PIECES = regex.compile(
    rf"([{_UNSPACED}]+)|([[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+|[\p{{So}}\p{{Sc}}])", regex.VERSION1
)
# Accents, the optional vowel marks of Hebrew and Arabic, and the selectors that follow emoji.
_OPTIONAL_MARKS = regex.compile("[\u0300-\u036f\u0591-\u05bd\u05bf-\u05c7\u0640\u064b-\u065f\u0670\ufe00-\ufe0f]")
_ARABIC_ARTICLE = regex.compile("^(?:[وفبك]?ال|لل)(?=...)")


def text_terms(text: str) -> set[int]:
    if len(text) > MAX_SEARCHED_LENGTH:
        text = f"{text[: MAX_SEARCHED_LENGTH // 2]} {text[-MAX_SEARCHED_LENGTH // 2 :]}"
    terms: set[int] = set()
    for unspaced, word in _pieces(text):
        terms.update(_starts(word[: 2 * _LONGEST_WORD]) if word else map(_term, [*unspaced, *_pairs(unspaced)]))
    return terms


def search_terms(search: str) -> set[int]:
    terms: set[int] = set()
    for unspaced, word in _pieces(search):
        terms.update(map(_term, [word[:_LONGEST_WORD]] if word else [*_pairs(unspaced)] or [unspaced]))
    return terms


def detail_terms(details: Mapping[str, object]) -> set[int]:
    """For exact values, such as the stars. No word holds a space, so none can pass for one of these."""
    return {_term(f"{name} {value}") for name, value in details.items() if value is not None}


def _pieces(text: str) -> set[tuple[str, str]]:
    bare = _OPTIONAL_MARKS.sub("", normalized("NFKD", text).casefold())
    return set(_PIECES.findall(normalized("NFC", bare).replace("ı", "i")))


def _pairs(unspaced: str) -> Iterator[str]:
    return (unspaced[at : at + 2] for at in range(len(unspaced) - 1))


@lru_cache(maxsize=20_000)
def _starts(word: str) -> tuple[int, ...]:
    forms = {form[:_LONGEST_WORD] for form in (word, _ARABIC_ARTICLE.sub("", word))}
    return tuple(_term(form[:end]) for form in forms for end in range(min(_SHORTEST_START, len(form)), len(form) + 1))


def _term(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) % TERMS
