"""Strikes with rounds of faults while reviews stream in and spikes unfold, and then checks what is left."""

import random
import time
from dataclasses import dataclass, field
from functools import cache

from benchmarks.faults import audit
from benchmarks.faults.catalogue import FAULTS, despite_others, post_a_notice
from benchmarks.faults.rig import running_rig
from benchmarks.faults.traffic import BUSY_APP, SPIKES, Traffic, story
from benchmarks.scratch import sql
from gripewatch.operations.status import missing_parts

RESUME_SECONDS = 60
_ROUNDS_IN_A_SPIKE = 3

_UNSCORED = """
    SELECT FROM scores JOIN reviews ON reviews.id = review_id WHERE state = 'waiting' AND arrived_at <= :since LIMIT 1
"""
_UNJUDGED = "SELECT FROM unjudged WHERE created_at <= :since LIMIT 1"
_UNSENT = "SELECT FROM deliveries WHERE state = 'waiting' AND channel = ANY(:channels) AND created_at <= :since LIMIT 1"
_UNFINISHED = [
    "SELECT FROM scores WHERE state = 'waiting' LIMIT 1",
    "SELECT FROM unjudged LIMIT 1",
    "SELECT FROM uncounted_days LIMIT 1",
    "SELECT FROM deliveries WHERE state = 'waiting' LIMIT 1",
]


@dataclass
class Outcome:
    failures: list[str] = field(default_factory=list)
    resumed: list[tuple[float, list[str]]] = field(default_factory=list)
    figures: dict[str, int] = field(default_factory=dict)


class _Run:
    def __init__(self, rig, seed, pause):
        self.rig, self.chance, self.traffic = rig, random.Random(seed), Traffic(rig, seed, pause)
        self.caught_at_work = 0

    def strike(self, names):
        faults = [FAULTS[name](self) for name in names]
        time.sleep(max([next(fault) for fault in faults]))
        for fault in reversed(faults):
            next(fault, None)

    def seconds_to_resume(self, patience):
        """Until all that was sent so far is accepted, scored, judged and told, and every role answers."""
        start = time.monotonic()
        channels = [name for name, channel in self.rig.channels.items() if not channel.is_down]

        def is_drained(query):
            step_began = cache(lambda: sql("SELECT clock_timestamp()")[0][0])
            return lambda: not sql(query, since=step_began(), channels=channels)

        self.traffic.push_ordinary(1)
        steps = {
            "intake": self.traffic.caught_up().is_set,
            "the outbox": lambda: post_a_notice() is None,
            "scoring": is_drained(_UNSCORED),
            "the detector": is_drained(_UNJUDGED),
            "delivery": is_drained(_UNSENT),
            "a role": lambda: not missing_parts(),
        }
        for name, is_done in steps.items():
            while not _holds(is_done):
                if time.monotonic() - start > patience:
                    raise TimeoutError(f"{name} had not resumed after {patience} s")
                time.sleep(0.2)
        return time.monotonic() - start


def _holds(check):
    with despite_others():
        return check()
    return False


def fault_run(
    rounds,
    seed,
    outage_seconds=0,
    changes=None,
    say=print,
    keep_logs_in=None,
    patience=2 * RESUME_SECONDS,
    light=False,
):
    """One of two channels is down from the start, for all the rounds and at least `outage_seconds`.

    A light run, for a machine that has other work, trickles fewer reviews between faults and describes no incident.
    """
    chance, outcome = random.Random(seed), Outcome()
    groups = [rounds[start : start + _ROUNDS_IN_A_SPIKE] for start in range(0, len(rounds), _ROUNDS_IN_A_SPIKE)]
    spikes = {f"app-{number}": chance.choice(list(SPIKES)) for number in range(len(groups))}
    with running_rig([BUSY_APP, *spikes], changes or {}, keep_logs_in, insight=not light) as rig:
        run = _Run(rig, seed, pause=2 if light else 0.3)
        run.traffic.start()
        run.seconds_to_resume(600)  # the scorer loads its model
        rig.channels["flaky"].is_down, went_down = True, time.monotonic()

        def measure(names):
            try:
                seconds = run.seconds_to_resume(patience)
            except TimeoutError as error:
                outcome.failures.append(f"{', '.join(names)}: {error}")
                return False
            outcome.resumed.append((seconds, names))
            say(f"{seconds:4.0f} s  {', '.join(names)}")
            return True

        for (app, feature), group in zip(spikes.items(), groups, strict=True):
            for names, part in zip(group, story(chance, feature, len(group)), strict=True):
                names = [name for name in names if name != "disk full" or rig.has_own_disk]
                run.traffic.push(app, part)
                run.strike(names)
                if not measure(names):
                    return outcome
        time.sleep(max(went_down + outage_seconds - time.monotonic(), 0))
        rig.channels["flaky"].is_down, outage = False, time.monotonic() - went_down
        if measure([f"a channel down for {outage:.0f} s"]):
            run.traffic.stop()
            _audit(run, spikes, outcome)
    return outcome


def _audit(run, spikes, outcome):
    def complaints():
        yield from audit.one_incident_for_each_spike(spikes)
        for name, channel in run.rig.channels.items():
            yield from audit.every_notice_arrived(name, channel, spikes)
        for app, accepted in run.traffic.accepted.items():
            yield from audit.reviews_count_once(app, accepted)

    deadline = time.monotonic() + RESUME_SECONDS
    while any(sql(query) for query in _UNFINISHED) and time.monotonic() < deadline:
        time.sleep(0.5)
    outcome.failures += complaints()
    taken = [key for channel in run.rig.channels.values() for key, _ in channel.taken]
    outcome.figures = {
        "reviews": sum(map(len, run.traffic.accepted.values())),
        "requests refused and sent again": run.traffic.refusals,
        "faults that caught a process at work": run.caught_at_work,
        "spikes": len(spikes),
        "notices": len(set(taken)),
        "notices repeated": len(taken) - len(set(taken)),
    }
