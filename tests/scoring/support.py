from models.records import Feature
from workers.scoring.synthetic.corpus import read_corpus
from workers.scoring.synthetic.reviews import Composer

FEATURES = [
    Feature("crashes", "the app crashes, freezes or will not open"),
    Feature("login", "signing in, passwords and verification codes"),
    Feature("editor", "writing and formatting documents"),
    Feature("sync", "keeping documents the same on every device"),
    Feature("battery", "battery drain and overheating"),
    Feature("whiteboard", "drawing on a shared board"),
    Feature("notifications", "push notifications and badges"),
]


def find(scorer, text, rating=None, features=FEATURES):
    return scorer.judge(scorer.read([text]), [rating], features)[0]


def named(finding):
    return [complaint.feature for complaint in finding.complaints]


def synthetic_texts(count):
    composer = Composer(read_corpus(), seed=99)
    return [composer.review().text for _ in range(count)]
