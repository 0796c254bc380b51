"""Runs the real program under a cap on memory and processor time. Past either, the system ends it."""

import resource

from tests.running import gripewatch

MIB = 1024 * 1024


def caps(megabytes, seconds):
    """For `preexec_fn`. Libraries reserve far more address space than they use, so the cap is on data."""

    def apply():
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes * MIB,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (seconds,) * 2)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    return apply


# Every thread has a stack, so the memory used would otherwise depend on the number of cores.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def capped(*arguments, megabytes=600, seconds=20, **options):
    return gripewatch(*arguments, env=ONE_THREAD, preexec_fn=caps(megabytes, seconds), **options)
