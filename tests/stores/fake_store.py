"""A store on loopback that keeps reviews and can misbehave. `fakes.py` gives it each store's protocol."""

import json
import random
import socket
import struct
import threading
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class FakeReview:
    number: int
    text: str
    created: datetime
    changed: datetime
    visible: datetime
    part: str | None
    rating: int = 2
    title: str | None = None
    version: str | None = "3.0.1"


@dataclass
class Request:
    path: str
    query: dict
    form: dict
    headers: dict


@dataclass
class Answer(Exception):  # noqa: N818 (raised to answer early)
    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


class FakeStore:
    author = "Quentin Reviewer"
    parts = (None,)
    hold = timedelta()
    edits_move_to_top = True

    def __init__(self, now=lambda: datetime.now(UTC)):
        self.now = now
        self.reviews = []
        self.requests = []  # (time, part, offset) of each request for a page
        self.faults = []
        self.on_request = lambda: None
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.store = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def add(self, text=None, ago=timedelta(), part=None, **details):
        """A review that appears now, unless the store holds reviews back."""
        number, written = len(self.reviews) + 1, (self.now() - ago).replace(microsecond=0)
        text = f"Review number {number}" if text is None else text
        visible = min(written, self.now()) + self.hold
        self.reviews.append(FakeReview(number, text, written, written, visible, part or self.parts[0], **details))
        return self.reviews[-1]

    def fill(self, count, apart=timedelta(minutes=10), part=None):
        """So many visible reviews, going back from now."""
        return [self.add(ago=self.hold + apart * index, part=part) for index in range(count)]

    def edit(self, review, text):
        review.text = text
        if self.edits_move_to_top:
            review.changed = max(self.now().replace(microsecond=0), review.changed + timedelta(seconds=1))

    def fail(self, fault, times=1, page=None):
        """`fault` is an `Answer`, or one of: reset, cut, empty, truncate, repeat, shuffle, throttle."""
        self.faults.append({"fault": fault, "times": times, "page": page})

    def listed(self, part):
        shown = (each for each in self.reviews if each.part == part and each.visible <= self.now())
        return sorted(shown, key=_place, reverse=True)

    def page(self, part, size, token=None, offset=0):
        """The reviews, and the next token. A token names the last review given, as an opaque cursor does."""
        listed = self.listed(part)
        if token:
            after = tuple(map(int, token.split("/")[:2]))
            offset = sum(_place(each) >= after for each in listed)
        self.requests.append((self.now(), part, offset))
        self.on_request()
        fault = self._fault(offset // size + 1)
        if isinstance(fault, Answer):
            raise fault
        if fault in ("reset", "cut", "throttle"):
            raise self.throttled() if fault == "throttle" else Answer(200, fault.upper())
        offset = 0 if fault == "repeat" else offset
        reviews = [] if fault == "empty" else listed[offset : offset + size]
        more = reviews and offset + size < len(listed) and fault != "truncate"
        token = self.token_after(reviews[-1]) if more else None
        if fault == "shuffle":
            random.Random(offset).shuffle(reviews)
        return reviews, token

    def token_after(self, review):
        return "{}/{}/+={}".format(*_place(review), len(self.requests))

    def throttled(self):
        return Answer(429)

    def _fault(self, page):
        for each in self.faults:
            if each["times"] > 0 and each["page"] in (None, page):
                each["times"] -= 1
                return each["fault"]
        return None


def texts(reviews):
    return sorted(each.text for each in reviews)


def _place(review):
    return int(review.changed.timestamp()), review.number


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        request = Request(url.path, dict(parse_qsl(url.query)), dict(parse_qsl(form)), dict(self.headers))
        try:
            answer = Answer(200, self.server.store.answer(self.command, request))
        except Answer as early:
            answer = early
        if answer.body == "RESET":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
            return
        body = answer.body if isinstance(answer.body, str | bytes) else json.dumps(answer.body)
        body = body.encode() if isinstance(body, str) else body
        self.send_response(answer.status)
        for name, value in ({"Content-Length": len(body) + 100 * (answer.body == "CUT")} | answer.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass
