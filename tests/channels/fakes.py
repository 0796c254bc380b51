"""Servers on loopback that refuse what the real services are documented to refuse."""

import json
import re
import threading
from collections import deque
from dataclasses import dataclass
from datetime import datetime
from email import message_from_bytes, policy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from tests.running import free_port

ROUTING_KEY = "0123456789abcdef0123456789abcdef"
SLACK_TOKEN = "not-a-real-token"


@dataclass
class Request:
    path: str
    headers: dict
    content: bytes

    @property
    def body(self):
        return json.loads(self.content)


class Service(ThreadingHTTPServer):
    """Takes any JSON. `answers` are given first: each a status and headers, or a function to call before taking it."""

    success = 200

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answers = deque()
        self.requests, self.taken, self.faults = [], [], []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def answer(self, request):
        self.requests.append(request)
        if self.answers and not callable(self.answers[0]):
            return self.answers.popleft()
        if self.answers:
            self.answers.popleft()()
        try:
            assert request.headers["content-type"] == "application/json"
            self.take(request.path, request.body, len(request.content))
        except (AssertionError, KeyError, TypeError, ValueError) as fault:
            self.faults.append(fault)
            return 400, {}
        self.taken.append(request.body)
        return self.success, {}

    def take(self, path, body, size):
        pass

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        assert not self.faults


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        content = self.rfile.read(int(self.headers["Content-Length"]))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, content)
        status, headers = self.server.answer(request)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(self.path.encode() + content)  # as a server may echo a credential

    def log_message(self, *_):
        pass


class PagerDuty(Service):
    success = 202

    def __init__(self):
        super().__init__()
        self.open, self.pages, self.changes = {}, [], []

    def take(self, path, body, size):
        assert size <= 512_000
        assert body["routing_key"] == ROUTING_KEY
        if path == "/v2/change/enqueue":
            assert body.keys() <= {"routing_key", "payload", "links"}
            self._check_content(body, set())
            self.changes.append(body["payload"])
            return
        assert path == "/v2/enqueue"
        action, key = body["event_action"], body["dedup_key"]
        assert action in ("trigger", "acknowledge", "resolve")
        assert 0 < len(key) <= 255
        if action == "trigger":
            self._check_content(body, {"severity", "component", "group", "class"})
            assert body["payload"]["severity"] in ("critical", "error", "warning", "info")
            if key not in self.open:
                self.open[key] = "triggered"
                self.pages.append(body)
        elif action == "resolve":
            self.open.pop(key, None)
        elif key in self.open:
            self.open[key] = "acknowledged"

    def _check_content(self, body, more_fields):
        payload = body["payload"]
        assert payload.keys() <= {"summary", "source", "timestamp", "custom_details", *more_fields}
        assert 0 < len(payload["summary"].encode()) <= 1024
        assert payload["source"]
        assert datetime.fromisoformat(payload["timestamp"]).tzinfo
        assert all(link["href"].startswith("http") for link in body["links"])


class Slack(Service):
    def __init__(self):
        super().__init__()
        self.url += f"/services/{SLACK_TOKEN}"
        self.live = []  # for each message, the mentions and links that Slack would act on

    def take(self, path, body, size):
        assert path == f"/services/{SLACK_TOKEN}"
        assert 0 < len(body["blocks"]) <= 50
        objects = [block["text"] for block in body["blocks"]]
        assert all(block["type"] == "section" for block in body["blocks"])
        assert all(each["type"] == "plain_text" or each["verbatim"] for each in objects)
        texts = [each["text"] for each in objects]
        assert all(0 < len(text) <= 3000 for text in texts)
        assert sum(map(len, texts)) < 13_000
        everything = "\n".join([body["text"], *texts])
        assert not re.search("&(?!amp;|lt;|gt;)", everything)
        self.live.append(re.findall("<[^>]*>", everything))


class Mailbox(Controller):
    """A real SMTP server."""

    def __init__(self):
        super().__init__(self, hostname="127.0.0.1", port=free_port(), server_hostname="localhost", ready_timeout=30)
        self.url = f"mailto://127.0.0.1:{self.port}?from=gripewatch@example.com&to=oncall@example.com"
        self.messages, self.recipients = [], []
        self.reply = "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if self.reply.startswith("250"):
            self.recipients += envelope.rcpt_tos
            self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return self.reply
