"""The seeded fault run. It takes an hour, and needs root to fill a disk.

python -m benchmarks.faults [--seed N] [--faults N] [--outage SECONDS] [--no-resending] [--logs FOLDER]

The seed fixes the faults, their order and the reviews. The moment at which each one lands is the machine's.
"""

import argparse
import random
import sys
from collections import Counter
from functools import partial
from statistics import median

from benchmarks.faults.catalogue import FAULTS
from benchmarks.faults.run import RESUME_SECONDS, fault_run


def drawn_rounds(seed, faults):
    """Each kind equally often, one to three at a time."""
    chance, rounds, deck = random.Random(seed), [], []
    while faults > 0:
        deck = deck or chance.sample(list(FAULTS), len(FAULTS))
        size = min(chance.randint(1, 3), faults, len(deck))
        rounds.append([deck.pop() for _ in range(size)])
        faults -= size
    return rounds


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--faults", type=int, default=210)
    parser.add_argument("--outage", type=int, default=3600, help="seconds for which one channel is down")
    parser.add_argument("--no-resending", action="store_true", help="no lease ever expires, so the run must fail")
    parser.add_argument("--logs", help="copy the roles' logs to this folder")
    options = parser.parse_args()
    changes = {"lease_days": 365} if options.no_resending else {}
    rounds, say = drawn_rounds(options.seed, options.faults), partial(print, flush=True)
    outcome = fault_run(rounds, options.seed, options.outage, changes, say, options.logs)

    times = [seconds for seconds, _ in outcome.resumed] or [0]
    struck = Counter(name for _, names in outcome.resumed for name in names)
    say(f"\n{struck.total()} faults of {len(struck)} kinds in {len(outcome.resumed)} rounds; {outcome.figures}")
    say(f"work resumed after {median(times):.0f} s at the median, and {max(times):.0f} s at most")
    slow = [f"{', '.join(names)}: {seconds:.0f} s" for seconds, names in outcome.resumed if seconds > RESUME_SECONDS]
    for failure in outcome.failures + slow:
        say(f"FAILED  {failure}")
    sys.exit(bool(outcome.failures or slow))


if __name__ == "__main__":
    main()
