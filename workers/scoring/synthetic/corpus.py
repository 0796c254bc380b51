"""Reads the synthetic text beside this file. A model wrote and labelled all of it; none is a real review.

In the files, " | " separates sentences and a line's first character says what they are:

    = kind of app
    name / other name: definition / other definition
    ~ ways to mention the feature, for the gaps in frames.txt
    ! complaints of a malfunction
    - other complaints
    + praise, and remarks that do not complain

In frames.txt, a line that starts with a feature's name complains about that feature as well.
In stories.txt, a line is a whole review: its mark, the features that it complains about, a colon and its text.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path

ANY_APP = "any app"


@dataclass(frozen=True, slots=True)
class Sentence:
    text: str
    complains: bool
    malfunction: bool = False
    also: tuple[str, ...] = ()  # features that it complains about, besides the one it is filed under


@dataclass(eq=False, slots=True)
class Topic:
    kind: str
    names: list[str]
    definitions: list[str]
    broad: bool = False
    mentions: list[str] = field(default_factory=list)
    sentences: list[Sentence] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Corpus:
    topics: list[Topic]
    broad: Topic
    frames: list[Sentence]
    remarks: list[Sentence]
    stories: list[Sentence]


def read_corpus() -> Corpus:
    return Corpus(
        topics=_topics("any_app.txt") + _topics("kinds_of_app.txt") + _topics("more_kinds_of_app.txt"),
        broad=replace(_topics("broad.txt")[0], broad=True),
        frames=[sentence for line in _lines("frames.txt") for sentence in _sentences(line)],
        remarks=[sentence for line in _lines("remarks.txt") for sentence in _sentences(line)],
        stories=[_story(line) for line in _lines("stories.txt")],
    )


def _lines(name: str) -> list[str]:
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


def _sentences(line: str) -> list[Sentence]:
    mark, texts = line.split(" ", 1)
    also = (mark[:-1],) if mark.endswith(":") else ()
    return [Sentence(text, mark != "+", mark in ("!", "stability:"), also) for text in texts.split(" | ")]


def _story(line: str) -> Sentence:
    names, text = line[2:].split(": ", 1)
    return Sentence(text, line[0] != "+", line[0] == "!", tuple(names.split(", ")) if names else ())


def _topics(name: str) -> list[Topic]:
    topics: list[Topic] = []
    kind = ANY_APP
    for line in _lines(name):
        if line[0] == "=":
            kind = line[2:]
        elif line[0] == "~":
            topics[-1].mentions += line[2:].split(" | ")
        elif line[0] in "!-+":
            topics[-1].sentences += _sentences(line)
        else:
            names, definitions = line.split(": ", 1)
            topics.append(Topic(kind, names.split(" / "), definitions.split(" / ")))
    return topics
