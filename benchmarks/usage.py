"""What a running stack takes of its machine."""

import time
from contextlib import suppress

import psutil

from gripewatch.stack.process_file import recorded_processes
from models.settings import settings


def sizes(root):
    """Proportional and resident sizes in MB. The second counts shared pages once for each process."""
    proportional = resident = 0
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.Error):
            info = process.memory_full_info()
            proportional, resident = proportional + info.pss, resident + info.rss
    return proportional / 2**20, resident / 2**20


def idle_shares(supervisor, seconds=60):
    """Of a core, by process."""

    def used():
        families = {e.name: [e.process, *e.process.children(recursive=True)] for e in recorded_processes(settings())}
        families["up"] = [supervisor]
        return {name: sum(sum(each.cpu_times()[:4]) for each in family) for name, family in families.items()}

    before = used()
    time.sleep(seconds)
    return {name: (after - before[name]) / seconds for name, after in used().items()}
