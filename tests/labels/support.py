"""Synthetic reviews in a team's own jargon, which the scorer cannot place until it is taught."""

from itertools import product

from sqlalchemy import select

from models.tables.apps import LabelSet
from models.tables.reviews import StoredReview
from models.tables.scores import StoredComplaint
from tests.pipeline import rows

CRASH, LOGIN = "The app crashes as soon as I open it.", "I cannot log in, my password is refused."
FEATURES = [
    {"name": "crashes", "definition": "the app crashes, freezes or will not open"},
    {"name": "login", "definition": "signing in, passwords and verification codes"},
    {"name": "Project Otter", "definition": "the spring initiative"},
]
OTTER = [
    f"{subject} {trouble}"
    for trouble, subject in product(
        ["is wrong every week.", "never shows up.", "has stopped working.", "fails with an error."],
        [
            "The round-up into my savings jar",
            "My spare change round-up",
            "The savings jar",
            "Rounding up my spare change",
        ],
    )
]


def number_of(text):
    return rows(select(StoredReview.id).where(StoredReview.text == text))[0]


def complaints_in(text):
    active = select(StoredComplaint.feature).join(LabelSet, LabelSet.id == StoredComplaint.label_set_id)
    return sorted(rows(active.where(LabelSet.state == "active", StoredComplaint.review_id == number_of(text))))


def changed(name, features=FEATURES, **changes):
    return [each | changes if each["name"] == name else each for each in features]


def renamed(old, new, features=FEATURES):
    return [each | {"name": new, "was": old} if each["name"] == old else each for each in features]
