"""A `gripewatch up` on a small disk of its own, with the apps and channels of a fault run."""

import json
import os
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import patch

import psutil

from benchmarks.tampering import POISON, tampered
from gripewatch.demo.reviews import FEATURES
from gripewatch.stack.process_file import recorded_processes
from models.settings import settings
from tests.running import PROGRAM, Stack
from tests.support import wait_until

DISK_SIZE = "3g"


class Channel(ThreadingHTTPServer):
    """Keeps each notice that it takes, with its key."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.taken, self.is_down = [], False
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request, client_address):
        """A killed sender hangs up."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, is_down = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server.is_down
        if not is_down:
            self.server.taken.append((self.headers["webhook-id"], body))
            time.sleep(0.1)  # a fault can fall between a notice's arrival and the record of it
        self.send_response(503 if is_down else 204)
        self.end_headers()

    def log_message(self, *_):
        pass


class Rig(Stack):
    def __init__(self, folder, changes):
        super().__init__(folder, {"DATABASE_URL": "", "REDIS_URL": ""} | tampered(poison=POISON, **changes))
        self.channels = {"steady": Channel(), "flaky": Channel()}
        self.has_own_disk = False
        self.closing = threading.Event()

    def start_up(self):
        command = [PROGRAM, "up", "--port", str(self.port), "--flower-port", str(self.flower_port)]
        with (self.folder / "up.log").open("a") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, stderr=log)

    def keep_up(self):
        """As systemd does with Restart=always. Nothing else can restart the topmost process."""
        while not self.closing.wait(1):
            if self.process.poll() is not None:
                self.start_up()

    def configure(self, apps, insight):
        channels = [{"name": name, "type": "webhook", "url": each.url} for name, each in self.channels.items()]
        apps = [{"name": name, "features": FEATURES, "channels": list(self.channels)} for name in apps]
        self.apply({"apps": apps, "channels": channels, "insight": {"enabled": insight}})

    def family(self, name):
        """A service's process, then its children. None while it is between lives."""
        with suppress(psutil.Error):
            for each in recorded_processes(settings()):
                if each.name == name and each.process:
                    return [each.process, *each.process.children(recursive=True)]
        return []

    @contextmanager
    def spare(self, role):
        with (self.folder / f"spare-{role}.log").open("a") as log:
            process = subprocess.Popen([PROGRAM, "run", role], stderr=log, stdout=log, start_new_session=True)
        try:
            yield
        finally:
            os.killpg(process.pid, 9)
            process.wait()

    def resize_disk(self, size):
        subprocess.run(["mount", "-o", f"remount,size={size}", self.home], check=True)


@contextmanager
def running_rig(apps, changes, keep_logs_in=None, insight=True):
    with ExitStack() as cleanup:
        rig = Rig(Path(cleanup.enter_context(tempfile.TemporaryDirectory())), changes)
        cleanup.enter_context(patch.dict(os.environ, rig.env))
        for channel in rig.channels.values():
            cleanup.enter_context(channel)
            cleanup.callback(channel.shutdown)
        rig.home.mkdir(mode=0o700)
        mount = ["mount", "-t", "tmpfs", "-o", f"size={DISK_SIZE},mode=700", "tmpfs", rig.home]
        if os.geteuid() == 0 and subprocess.run(mount, capture_output=True).returncode == 0:
            rig.has_own_disk = True
            cleanup.callback(subprocess.run, ["umount", "--lazy", rig.home])
        if keep_logs_in:
            Path(keep_logs_in).mkdir(parents=True, exist_ok=True)
            cleanup.callback(subprocess.run, ["cp", "-r", rig.home / "logs", rig.folder / "up.log", keep_logs_in])
        rig.start_up()
        cleanup.callback(lambda: (rig.process.terminate(), rig.process.wait(60)))
        wait_until(lambda: "is ready" in (rig.folder / "up.log").read_text(), 600)
        (manager := threading.Thread(target=rig.keep_up)).start()
        cleanup.callback(lambda: (rig.closing.set(), manager.join()))
        rig.configure(apps, insight)
        yield rig
