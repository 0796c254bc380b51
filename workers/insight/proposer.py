"""The default proposer. It needs no generative model: it picks from written statements, and fills in frames."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import compress
from pathlib import Path

import numpy as np

from workers.insight.index import Index, Statement
from workers.insight.phrases import Phrase, commonest_saying, key_phrases, keyness
from workers.insight.verifier import ENTAILED, Verifier

_LIKENESS_BARS = np.array([0.4, 0.5, 0.6, 0.7])
_TRIAL_PASSAGES = 6
_LEAST_KEYNESS = 1
# Each frame, and words that suggest it.
_FRAMES = {
    "{it} {does} not work": r"(n't|not|stopped|longer) (\w+ )?work|broken",
    "{it} {does} not load": r"\bload",
    "{it} {is} missing": r"missing|gone|removed|disappeared|where|\bno {it}",
    "The app does not support {it}": r"support|compatib|optimi[sz]",
    "The app shows “no {bare}”": r"(say|show|get)\w* \W?no {it}",
    "Users want {it}": r"\b(need|want|add|wish|wait|bring|please)",
    "Users do not want {it}": r"remove|\brid\b|stop|n't (want|need)|forc|too many",
    "Users cannot turn off {it}": r"turn (\w+ )?off|disable|stuck",
    "Users prefer {it}": r"\bmiss\b|better|prefer|bring back",
    "Users do not like {it}": r"hate|n't like|not like|ugly|annoying|terrible|horrible|awful",
    "Users like {it}": r"\b(love|great|thank)",
}
_SINGULAR, _PLURAL = {"is": "is", "does": "does"}, {"is": "are", "does": "do"}
_SAYS_WHAT_HAPPENS = re.compile(r"\b(\w+n't|cannot|not|no|never|keeps?|stopped|too|is|are|was|gets?) \w")
_FRAMES_TRIED = 3
_LEAST_SHARE_OF_CUES = 0.15
_NEAR_TIE = 0.05
_ANY_COMPLAINT = "Users complain about {it}"


def propose(reviews: Index, baseline: Index, verifier: Verifier, most: int, english: bool) -> list[Statement]:
    """Some are built on the reviews' own phrases, so that a fault that nobody foresaw is named too."""
    phrases = key_phrases(reviews.reviews, baseline.reviews, most // 2)
    found = [each for phrase in phrases for each in _about(phrase, reviews, verifier, english)]
    found += _written(reviews, baseline, verifier, most, english)
    return sorted({each.text: each for each in found}.values(), key=lambda each: -each.promise)[:most]


def _written(reviews: Index, baseline: Index, verifier: Verifier, most: int, english: bool) -> list[Statement]:
    """Those that more passages resemble here than in the baseline, and that the nearest of them entail."""
    statements = written_statements()
    bare = [Statement(each.text) for each in statements]
    (here, nearest), (there, _) = reviews.nearest(bare), baseline.nearest(bare)
    counts = [(each[..., None] > _LIKENESS_BARS).sum(axis=1) for each in (here, there)]
    scores = keyness(counts[0], here.shape[1], counts[1], there.shape[1]).max(axis=1)
    # "No connection" half entails that calls do not connect, but another statement is much more like it.
    is_closest = (here >= here.max(axis=0) - _NEAR_TIE) & (here > _LIKENESS_BARS[0])
    scores[is_closest.sum(axis=1) < np.maximum(counts[0][:, 0] / 10, 1)] = 0

    found = []
    for at in np.argsort(-scores, kind="stable")[:most]:
        statement = replace(statements[at], promise=float(scores[at]))
        passages = [reviews.texts[passage] for passage in nearest[at, np.argsort(-here[at])[:_TRIAL_PASSAGES]]]
        is_named = not english or not statement.phrase or sum(map(statement.is_named_in, passages)) > 1
        if statement.promise > _LEAST_KEYNESS and is_named:
            found += _supported([statement], passages, verifier)
    return found


def _about(phrase: Phrase, reviews: Index, verifier: Verifier, english: bool) -> list[Statement]:
    """What is most often said of a phrase; and, should that not hold, just that it is complained about."""
    _, nearest = reviews.nearest([Statement(phrase.text, phrase.text)])
    passages = [reviews.texts[nearest[0, at]] for at in sorted(phrase.texts)]
    is_noun, saying = english and phrase.is_noun, commonest_saying(phrase, reviews.reviews)
    if is_noun:
        shares = _framed(phrase, passages)
    else:
        is_telling = _SAYS_WHAT_HAPPENS.search(saying) if english else saying.count(" ") > 1
        shares = {f"Users say “{saying}”": 1} if is_telling else {}
        action = saying[max(saying.find(phrase.text.lower()), 0) :]
        if english and phrase.is_verb and " " in action:
            shares[f"Users cannot {action}"] = 1
    wordings = [Statement(text, phrase.text, phrase.keyness * share**0.5) for text, share in shares.items()]
    exact = sorted(_supported(wordings, passages, verifier), key=lambda each: -each.promise)[:1]
    if english and phrase.is_verb:
        return exact
    subject = phrase.as_noun if is_noun else f"“{phrase.text}”"
    vague = Statement(_ANY_COMPLAINT.format(it=subject), phrase.text, phrase.keyness, is_vague=True)
    return exact + _supported([vague], passages, verifier)


def _framed(phrase: Phrase, passages: Sequence[str]) -> dict[str, float]:
    """A few statements about a noun, each with the share of its passages that suggest it."""
    is_plural = phrase.text.endswith("s") and not phrase.text.endswith(("ss", "us"))
    gaps = {"it": phrase.as_noun, "bare": phrase.text} | (_PLURAL if is_plural else _SINGULAR)
    shares = Counter[str]()
    for frame, cue in _FRAMES.items():
        pattern = re.compile(cue.replace("{it}", re.escape(phrase.text)), re.IGNORECASE)
        shares[_capitalised(frame.format_map(gaps))] = sum(pattern.search(text) is not None for text in passages)
    likely = {text: count / len(passages) for text, count in shares.most_common(_FRAMES_TRIED)}
    return {text: share for text, share in likely.items() if share >= _LEAST_SHARE_OF_CUES}


def _supported(statements: Sequence[Statement], passages: Sequence[str], verifier: Verifier) -> list[Statement]:
    """Those that some of the first few passages entail. Their promise is weighed by how many do."""
    passages = passages[:_TRIAL_PASSAGES]
    chances = verifier.chances([(text, each.text) for each in statements for text in passages])
    return [
        replace(each, promise=each.promise * float(row.mean()) ** 0.5, seeds=tuple(compress(passages, row >= ENTAILED)))
        for each, row in zip(statements, chances.reshape(-1, len(passages)), strict=True)
        if row.max() >= ENTAILED
    ]


def _capitalised(text: str) -> str:
    """But "iPhone" stays as it is."""
    return text[0].upper() + text[1:] if text.split()[0].islower() else text


@cache
def written_statements() -> list[Statement]:
    lines = Path(__file__).with_name("statements.txt").read_text("utf-8").splitlines()
    return [Statement(line.replace("*", ""), "".join(line.split("*")[1:2])) for line in lines if line[0] != "#"]
