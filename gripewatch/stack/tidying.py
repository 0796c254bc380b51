"""Gives memory back after a long task, so that a worker does not stay as large as its largest pass."""

import ctypes
import gc
import time

from celery import signals

_LONG_SECONDS = 0.2


def tidy_after_long_tasks() -> None:
    started: dict[str, float] = {}
    trim = getattr(ctypes.CDLL(None), "malloc_trim", None)  # glibc's, which keeps what each thread has freed

    def note(task_id: str, **_: object) -> None:
        started[task_id] = time.monotonic()

    def tidy(task_id: str, **_: object) -> None:
        if time.monotonic() - started.pop(task_id) > _LONG_SECONDS:
            gc.collect()
            if trim:
                trim(0)

    signals.task_prerun.connect(note, weak=False)
    signals.task_postrun.connect(tidy, weak=False)
