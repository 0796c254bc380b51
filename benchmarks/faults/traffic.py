"""Synthetic reviews, pushed as a careful client would: again and again, until the answer is 202."""

import random
import threading
import time
from collections import defaultdict, deque
from itertools import count, cycle

import httpx

from gripewatch.demo.reviews import CRASH_COMPLAINTS, LOGIN_COMPLAINTS, complaint, ordinary_review
from tests.pipeline import ago

# It has no baseline and so never pages. It keeps every role busy.
BUSY_APP = "busy"
SPIKES = {"login": LOGIN_COMPLAINTS, "crashes": CRASH_COMPLAINTS}


def story(chance, feature, parts):
    """Two weeks in which every day is alike, then a spike, then calm. The spike falls over all the parts."""
    days = cycle([ordinary_review(chance, ago()) for _ in range(24)])

    def ordinary(hours):
        return [next(days) | {"id": f"h{hour}", "created_at": ago(hours=hour).isoformat()} for hour in hours]

    spike = [complaint(chance, ago(hours=60, minutes=-n), SPIKES[feature], "5.0") for n in range(1, 25)]
    pieces = [spike[len(spike) * n // parts : len(spike) * (n + 1) // parts] for n in range(parts)]
    pieces[0] = ordinary(range(14 * 24 + 60, 60, -1)) + pieces[0]
    pieces[-1] += [each | {"text": "Great app.", "rating": 5} for each in ordinary(range(59, 0, -1))]
    return pieces


class Traffic(threading.Thread):
    def __init__(self, rig, seed, pause):
        super().__init__(daemon=True)
        self.accepted = defaultdict(dict)  # by app and id, at the latest text
        self.refusals = 0
        self._rig, self._chance, self._numbers = rig, random.Random(seed), count()
        self._waiting, self._stopping, self._pause = deque(), threading.Event(), pause

    def push(self, app, records):
        self._waiting.append((app, records))

    def push_ordinary(self, how_many, *more_texts):
        """Each text differs, so that each takes the scorer's time."""
        records = [ordinary_review(self._chance, ago(minutes=1)) for _ in range(how_many)]
        records = [each | {"text": f"{each['text']} No. {next(self._numbers)}"} for each in records]
        records += [ordinary_review(self._chance, ago(minutes=1)) | {"text": text} for text in more_texts]
        self.push(BUSY_APP, self._chance.sample(records, len(records)))

    def caught_up(self):
        """An event that is set once all that was pushed so far is accepted."""
        self._waiting.append((None, event := threading.Event()))
        return event

    def stop(self):
        self._stopping.set()
        self.join()

    def run(self):
        while (self._waiting or not self._stopping.is_set()) and not self._rig.closing.is_set():
            deadline = time.monotonic() + self._pause
            while not self._waiting and time.monotonic() < deadline:
                time.sleep(0.1)
            if not self._waiting:
                self.push_ordinary(3)
                self._repeat_or_edit()
            app, records = self._waiting[0]
            if app is None:
                records.set()
            elif self._is_accepted(app, records):
                self.accepted[app] |= {each["id"]: each for each in records}
            else:
                self.refusals += 1
                time.sleep(0.3)
                continue
            self._waiting.popleft()

    def _repeat_or_edit(self):
        if self.accepted[BUSY_APP] and self._chance.random() < 0.3:
            last = next(reversed(self.accepted[BUSY_APP].values()))
            edit = {"text": f"{last['text']} Still so.", "updated_at": ago().isoformat()}
            if last["text"][-1].isdigit():
                self.push(BUSY_APP, [self._chance.choice([last, last | edit])])

    def _is_accepted(self, app, records):
        try:
            return self._rig.request("POST", f"/api/v1/apps/{app}/reviews", json=records).status_code == 202
        except httpx.HTTPError:
            return False
