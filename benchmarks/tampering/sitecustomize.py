"""Python imports this by itself at start-up, where this folder is on its path."""

import os
import signal
import sys
import time
from datetime import timedelta


def lease_days(days):
    from workers import leases

    leases.LEASE = timedelta(days=float(days))


def poison(text):
    from workers import batches

    score_texts = batches.score_texts

    def die_on_poison(scorer, texts, label_set):
        if any(each.unread == text for each in texts):
            os.kill(os.getpid(), signal.SIGKILL)
        return score_texts(scorer, texts, label_set)

    batches.score_texts = die_on_poison


def seconds_a_review(seconds):
    """A wait stands in for inference. Readings have their real size, and a quarter of the reviews complain."""
    from models.records import Complaint, Finding
    from workers import batches

    class Waiting:
        def read(self, texts):
            time.sleep(float(seconds) * len(texts))
            return [os.urandom(600) for _ in texts]

        def judge(self, readings, ratings, features):
            def complaints(reading):
                return (Complaint(features[reading[1] % len(features)].name, 0.9, 0, 5),) * (reading[0] < 64)

            return [Finding(complaints(each), each[0] < 64, "en") for each in readings]

    batches.loaded_scorer = lambda choice: Waiting()


if "run" in sys.orig_argv:
    for change in lease_days, poison, seconds_a_review:
        if value := os.environ.get(f"TAMPER_{change.__name__.upper()}"):
            change(value)
