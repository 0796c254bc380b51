"""The default proposer. It needs no generative model: it picks from written statements, and fills in frames."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from workers.insight.index import Index, Statement
from workers.insight.phrases import Phrase, commonest_saying, key_phrases, keyness
from workers.insight.verifier import Verifier
from workers.scoring.encoder import Vectors

_LIKENESS_BARS = np.array([0.4, 0.5, 0.6, 0.7])
_TRIAL_PASSAGES = 5
_LEAST_SUPPORT = 0.1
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
_SAYS_WHAT_HAPPENS = re.compile(r"(\w+n't|cannot|not|no|never|keeps?|stopped|too) |\w+ (out|off|up|down)$")
_FRAMES_TRIED = 3
_VAGUE_FRAME, _VAGUE_WEIGHT = "There is a problem with {it}", 0.05


def propose(reviews: Index, baseline: Index, verifier: Verifier, most: int, english: bool) -> list[Statement]:
    """Half are built on the reviews' own phrases, so that a fault that nobody foresaw is named too."""
    phrases = key_phrases(reviews.reviews, baseline.reviews, most // 2)
    framed = [found for phrase in phrases if (found := _best_wording(phrase, reviews, verifier, english))]
    return framed + _written(reviews, baseline, verifier, most - len(framed))


def _written(reviews: Index, baseline: Index, verifier: Verifier, most: int) -> list[Statement]:
    """Those that more passages resemble here than in the baseline; of them, those that the nearest entail."""
    statements = written_statements()
    (here, nearest), (there, _) = reviews.nearest(statements), baseline.nearest(statements)
    counts = [(each[..., None] > _LIKENESS_BARS).sum(axis=1) for each in (here, there)]
    scores = keyness(counts[0], here.shape[1], counts[1], there.shape[1]).max(axis=1)
    likely = [index for index in np.argsort(-scores, kind="stable")[: 2 * most] if scores[index] > _LEAST_KEYNESS]
    trials = [nearest[index, np.argsort(-here[index])[:_TRIAL_PASSAGES]] for index in likely]
    support = _support(verifier, [statements[i] for i in likely], [[reviews.texts[at] for at in t] for t in trials])
    best = np.argsort(-support * scores[likely])
    return [statements[likely[at]] for at in best if support[at] > _LEAST_SUPPORT][:most]


def _best_wording(phrase: Phrase, reviews: Index, verifier: Verifier, english: bool) -> Statement | None:
    _, nearest = reviews.nearest([Statement(phrase.text, phrase.text)])
    passages = [reviews.texts[nearest[0, at]] for at in sorted(phrase.texts)]
    saying = commonest_saying(phrase, reviews.reviews)
    if english and phrase.is_noun:
        weights = _framed(phrase, passages)
    elif saying.count(" ") >= 2 or (english and _SAYS_WHAT_HAPPENS.match(saying)):
        weights = {f"Users say “{saying}”": 1}
    elif not english:
        weights = {_VAGUE_FRAME.format(it=f"“{phrase.text}”"): 1}
    else:
        return None
    statements = [Statement(text, phrase.text) for text in weights]
    support = _support(verifier, statements, [passages[:_TRIAL_PASSAGES]] * len(statements))
    merit = np.where(support > _LEAST_SUPPORT, support * list(weights.values()), 0)
    return statements[int(merit.argmax())] if merit.any() else None


def _framed(phrase: Phrase, passages: Sequence[str]) -> dict[str, float]:
    """A few statements about a noun, each with the share of its passages that suggest it."""
    shares = {}
    for frame, cue in _FRAMES.items():
        pattern = re.compile(cue.replace("{it}", re.escape(phrase.text)), re.IGNORECASE)
        shares[frame] = sum(pattern.search(text) is not None for text in passages) / len(passages)
    likely = sorted(filter(shares.get, shares), key=lambda frame: -shares[frame])[:_FRAMES_TRIED]
    is_plural = phrase.text.endswith("s") and not phrase.text.endswith(("ss", "us"))
    verbs = {"is": "are", "does": "do"} if is_plural else {"is": "is", "does": "does"}
    weights = {_capitalised(each.format(it=phrase.as_noun, bare=phrase.text, **verbs)): shares[each] for each in likely}
    return weights | {_VAGUE_FRAME.format(it=f"“{phrase.text}”"): _VAGUE_WEIGHT}


def _support(verifier: Verifier, statements: Sequence[Statement], trials: Sequence[Sequence[str]]) -> Vectors:
    """Each statement's mean chance of entailment by its own passages, of which all have as many."""
    chances = verifier.chances(
        [(text, each.text) for each, own in zip(statements, trials, strict=True) for text in own]
    )
    return chances.reshape(len(statements), -1).mean(axis=1) if statements else chances


def _capitalised(text: str) -> str:
    """But "iPhone" stays as it is."""
    return text[0].upper() + text[1:] if text.split()[0].islower() else text


@cache
def written_statements() -> list[Statement]:
    lines = Path(__file__).with_name("statements.txt").read_text("utf-8").splitlines()
    return [Statement(line) for line in lines if not line.startswith("#")]
