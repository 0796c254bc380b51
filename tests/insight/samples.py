"""Synthetic reviews, with faults that no written statement or starter feature foresees."""

import random

from gripewatch.demo.reviews import ordinary_history
from tests.pipeline import ago

JAR_COMPLAINTS = [
    "The savings jar is gone since the update.",
    "My savings jar has disappeared, where is it?",
    "Where is the savings jar? It is missing.",
    "They removed the savings jar and I relied on it.",
    "No savings jar any more, it is just gone.",
    "I opened the app and the savings jar was missing.",
]
CODE_COMPLAINTS = [
    "The verification code never arrives.",
    "I never get the text with my verification code.",
    "Waiting for an hour and no verification code has come.",
    "The SMS code does not arrive so I can't sign in.",
]


def ordinary(count, seed=0):
    return [each["text"] for each in ordinary_history(random.Random(seed), ago(), days=1, per_day=count)]


def spike(phrases, count=24, among=16):
    return [phrases[at % len(phrases)] for at in range(count)] + ordinary(among, seed=9)
