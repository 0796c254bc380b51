"""The short form of `python -m benchmarks.faults`: most kinds of fault, several at a time."""

from benchmarks.faults.run import fault_run

ROUNDS = [
    ["two beats", "a review that kills the scorer", "redis emptied", "connections cut", "delivery killed", "disk full"],
    [
        "delivery frozen and resumed",
        "alerting frozen for good",
        "scorer's child frozen for good",
        "polling killed",
        "insight killed",
        "flower killed",
    ],
    ["scorer killed", "alerting killed", "beat killed", "web killed", "redis killed", "postgres killed"],
    ["supervisor killed"],
]


def test_nothing_is_lost_or_doubled_and_work_resumes_by_itself():
    outcome = fault_run(ROUNDS, seed=0, patience=300, light=True)
    assert outcome.failures == []
    assert outcome.figures["spikes"] == 2
    assert outcome.figures["requests refused and sent again"] > 0
