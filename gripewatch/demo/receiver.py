"""A webhook receiver on loopback, standing in for the user's own."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from gripewatch.stack.roles import LOOPBACK


class Receiver(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__((LOOPBACK, 0), _Handler)
        self.url = f"http://{LOOPBACK}:{self.server_port}/hook"
        self.notices: list[dict[str, Any]] = []
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def of_type(self, kind: str) -> list[dict[str, Any]]:
        return [notice["data"] for notice in self.notices if notice["type"] == kind]

    def server_close(self) -> None:
        self.shutdown()
        super().server_close()


class _Handler(BaseHTTPRequestHandler):
    server: Receiver

    def do_POST(self) -> None:
        self.server.notices.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(204)
        self.end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass
