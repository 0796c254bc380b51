"""Synthetic reviews of an invented wallet app, put together from phrases."""

import random
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

FEATURES = [
    {"name": "login", "definition": "signing in, passwords and verification codes"},
    {"name": "crashes", "definition": "the app crashes, freezes or will not open"},
    {"name": "transfers", "definition": "sending money to people and bank accounts"},
    {"name": "cards", "definition": "adding, using and freezing payment cards"},
    {"name": "notifications", "definition": "push notifications and alerts"},
    {"name": "customer support", "definition": "getting help from the company"},
]

PRAISE = [
    "Love it, paying friends takes seconds.",
    "Great app.",
    "Simple and quick, just what I needed.",
    "Signing in with my fingerprint is so handy.",
    "Best wallet I have tried.",
    "Does the job well.",
    "Très pratique au quotidien.",
    "Muy fácil de usar, gracias.",
    "The spending summary is really helpful.",
    "Support was friendly and sorted it out at once.",
]
LOGIN_COMPLAINTS = [
    "I can't log in any more.",
    "The verification code never arrives, so I cannot sign in.",
    "It says my password is wrong, but it is not.",
    "Login fails with an error every time.",
    "It signed me out and won't let me sign back in.",
    "Impossible de me connecter à mon compte.",
    "Stuck on the sign-in screen.",
]
CRASH_COMPLAINTS = [
    "The app crashes as soon as I open it.",
    "Keeps crashing.",
    "It freezes on the first screen and then closes.",
    "Crashes every time on launch.",
    "The app won't open at all.",
]
_EVERYDAY_COMPLAINTS = [
    LOGIN_COMPLAINTS,
    CRASH_COMPLAINTS,
    ["My transfer is still pending after two days.", "Sending money to my bank failed."],
    ["It refuses to add my debit card.", "My card was declined for no reason."],
    ["Far too many push notifications.", "I get no notifications at all."],
    ["Customer support never answers.", "Nobody from support would help me."],
]
_ENDINGS = ["", "", "", " Please fix.", " So annoying.", " Not good."]
_COMPLAINING_SHARE = 0.25


def complaint(chance: random.Random, at: datetime, phrases: Sequence[str], version: str) -> dict[str, Any]:
    return _record(chance, at, chance.choice(phrases) + chance.choice(_ENDINGS), chance.choice([1, 1, 2]), version)


def ordinary_review(chance: random.Random, at: datetime) -> dict[str, Any]:
    version = chance.choice(["4.0.2", "4.1.0", "4.1.0"])
    if chance.random() < _COMPLAINING_SHARE:
        return complaint(chance, at, chance.choice(_EVERYDAY_COMPLAINTS), version)
    return _record(chance, at, chance.choice(PRAISE), chance.choice([4, 5, 5]), version)


def ordinary_history(chance: random.Random, until: datetime, days: int, per_day: int) -> list[dict[str, Any]]:
    """Oldest first."""
    times = sorted(until - timedelta(days=chance.uniform(0, days)) for _ in range(days * per_day))
    return [ordinary_review(chance, at) for at in times]


def _record(chance: random.Random, at: datetime, text: str, rating: int, version: str) -> dict[str, Any]:
    review_id = f"synthetic-{chance.getrandbits(64):016x}"
    return {"id": review_id, "created_at": at.isoformat(), "rating": rating, "text": text, "version": version}
