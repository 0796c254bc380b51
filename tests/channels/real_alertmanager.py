"""The real program on loopback, alone, notifying a receiver of the test's."""

import shutil
import subprocess
from contextlib import contextmanager

import httpx
import yaml

from tests.running import free_port
from tests.support import wait_until

PROGRAM = shutil.which("alertmanager") or shutil.which("prometheus-alertmanager")


class Alertmanager:
    def __init__(self, folder, receiver_url):
        self.folder = folder
        self.address = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.address}"
        config = {
            "global": {"resolve_timeout": "1s"},
            "route": {"receiver": "test", "group_by": ["id"], "group_wait": "0s", "group_interval": "1s"},
            "receivers": [{"name": "test", "webhook_configs": [{"url": receiver_url}]}],
        }
        folder.mkdir()
        (folder / "config.yaml").write_text(yaml.safe_dump(config))

    @contextmanager
    def running(self):
        options = ["--config.file=config.yaml", "--storage.path=data", f"--web.listen-address={self.address}"]
        with subprocess.Popen([PROGRAM, *options, "--cluster.listen-address="], cwd=self.folder) as process:
            try:
                ready = f"{self.url}/-/ready"
                wait_until(lambda: process.poll() or httpx.get(ready).is_success, despite=httpx.TransportError)
                assert process.poll() is None
                yield self
            finally:
                process.terminate()

    def firing(self):
        return httpx.get(f"{self.url}/api/v2/alerts").raise_for_status().json()

    def outlast_resolve_timeout(self):
        """Returns once an alert that nobody keeps alive has lapsed."""
        httpx.post(f"{self.url}/api/v2/alerts", json=[{"labels": {"alertname": "Control"}}]).raise_for_status()
        wait_until(lambda: all(alert["labels"]["alertname"] != "Control" for alert in self.firing()))
