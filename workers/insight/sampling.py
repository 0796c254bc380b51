"""A random sample of any number of reviews, in bounded memory."""

import heapq
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from zlib import crc32

from workers.alerting.history import COPY_LENGTH
from workers.scoring.language import detect_language
from workers.scoring.passages import printable

MOST_CHARACTERS = 600


def sample(texts: Iterable[str], size: int) -> list[str]:
    return [text for text, _ in sample_with_stars(((text, None) for text in texts), size)]


def sample_with_stars(reviews: Iterable[tuple[str, int | None]], size: int) -> list[tuple[str, int | None]]:
    """In random order, the same each time. Copies count once, and a long text is cut short."""
    chance = random.Random(0)
    lots: list[int] = []
    kept: dict[int, tuple[str, int | None]] = {}
    for text, stars in reviews:
        # Copies draw the same lot.
        is_long = len(text) > COPY_LENGTH
        lot = crc32(text.encode(errors="replace")) if is_long else chance.getrandbits(32)
        if (len(lots) < size or lot > lots[0]) and lot not in kept and (text := opening(text)):
            kept[lot] = text, stars
            heapq.heappush(lots, lot)
            if len(lots) > size:
                del kept[heapq.heappop(lots)]
    return [kept[lot] for lot in sorted(lots)]


def opening(text: str) -> str:
    """Measured in bytes, which follow a model's tokens in any script."""
    return printable(text[:MOST_CHARACTERS]).encode()[:MOST_CHARACTERS].decode(errors="ignore").strip()


def is_mostly_english(texts: Sequence[str]) -> bool:
    """By length, since the language of a word or two is a guess."""
    sizes = Counter[bool]()
    for text in texts:
        if language := detect_language(text):
            sizes[language == "en"] += min(len(text), MOST_CHARACTERS)
    return sizes[True] >= 2 * sizes[False]
