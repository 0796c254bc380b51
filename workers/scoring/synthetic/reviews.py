"""Composes synthetic reviews, with known answers, from the corpus."""

import random
from dataclasses import dataclass, replace

from workers.scoring.synthetic.corpus import ANY_APP, Corpus, Sentence, Topic


@dataclass(frozen=True, slots=True)
class Part:
    sentence: Sentence
    topic: Topic | None


@dataclass(frozen=True, slots=True)
class SyntheticReview:
    text: str
    parts: list[Part]

    @property
    def complains(self) -> bool:
        return any(part.sentence.complains for part in self.parts)

    @property
    def malfunction(self) -> bool:
        return any(part.sentence.malfunction for part in self.parts)

    @property
    def vague(self) -> bool:
        return not any(
            part.sentence.also or part.sentence.malfunction or (part.topic and not part.topic.broad)
            for part in self.main_parts
        )

    @property
    def main_parts(self) -> list[Part]:
        """What the review as a whole is about: its complaints, if it has any."""
        return [part for part in self.parts if part.sentence.complains == self.complains]


class Composer:
    def __init__(self, corpus: Corpus, seed: int = 0) -> None:
        self._corpus = corpus
        self._random = random.Random(seed)
        self._kinds = sorted({topic.kind for topic in corpus.topics} - {ANY_APP})

    def review(self) -> SyntheticReview:
        draw = self._random
        kind = draw.choice(self._kinds)
        topics = [topic for topic in self._corpus.topics if topic.kind in (kind, ANY_APP)] + [self._corpus.broad]
        # A topic with more sentences comes up more often, so that no sentence is learned by heart.
        weights = [(len(topic.sentences) + len(topic.mentions)) * (5 if topic.kind == kind else 1) for topic in topics]
        first, second = draw.choices(topics, weights, k=2)
        unhappy = draw.random() < 0.68
        parts = [self._about(first, unhappy) if draw.random() < 0.88 else self._remark(unhappy)]
        if draw.random() < 0.15:
            parts = [Part(draw.choice(self._corpus.stories), None)]
        elif draw.random() < 0.15:
            parts.append(self._about(first, unhappy))
        elif draw.random() < 0.5:
            parts.append(self._about(second, unhappy and draw.random() < 0.4))
        unhappy = parts[0].sentence.complains
        parts += [self._remark(unhappy and draw.random() < 0.6) for _ in range(draw.choice([0, 0, 0, 0, 1, 1, 2]))]
        draw.shuffle(parts)
        return self._join(parts)

    def _about(self, topic: Topic, complains: bool) -> Part:
        draw = self._random
        written = [sentence for sentence in topic.sentences if sentence.complains == complains]
        if written and (not topic.mentions or draw.random() < len(written) / (len(written) + 2)):
            return Part(draw.choice(written), topic)
        frame = draw.choice([frame for frame in self._corpus.frames if frame.complains == complains])
        return Part(replace(frame, text=frame.text.format(draw.choice(topic.mentions or topic.names))), topic)

    def _remark(self, complains: bool) -> Part:
        return Part(self._random.choice([each for each in self._corpus.remarks if each.complains == complains]), None)

    def _join(self, parts: list[Part]) -> SyntheticReview:
        draw = self._random
        text = ""
        for before, part in zip([None, *parts], parts, strict=False):
            words = self._mistyped(part.sentence.text)
            turns = before is not None and before.sentence.complains != part.sentence.complains
            if turns and words.isascii() and draw.random() < 0.4:
                words = f"{draw.choice(['but', 'but', 'however', 'mais'])} {words[0].lower()}{words[1:]}"
            elif draw.random() < 0.7:
                words = words[0].upper() + words[1:]
            if words[-1].isalnum():
                words += draw.choice([".", ".", ".", "", "", ",", "!", "!!", "..."])
            text += f" {words}"
        return SyntheticReview(text.strip(), parts)

    def _mistyped(self, words: str) -> str:
        luck = self._random.random()
        if luck < 0.02:
            return words.upper()
        if luck < 0.15:
            return words.lower().replace("'", "")
        if luck < 0.25 and len(words) > 15:
            at = self._random.randrange(1, len(words) - 1)
            return words[:at] + words[at + 1 :]
        return words
