"""The demo. It only posts reviews and listens for a webhook; all in between is the real pipeline."""

import os
import random
import socket
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

import httpx

from gripewatch.cli.notices import show_incident
from gripewatch.console import progress_bar, say, show
from gripewatch.demo.receiver import Receiver
from gripewatch.demo.reviews import FEATURES, LOGIN_COMPLAINTS, complaint, ordinary_history, ordinary_review
from gripewatch.operations.sign_ins import one_time_link
from gripewatch.operations.status import status
from gripewatch.stack.programs import server_programs
from gripewatch.stack.roles import DEFAULT_PORTS, LOOPBACK
from gripewatch.stack.up import Stack, is_free, running_stack
from models.addresses import Address
from models.config import Config
from models.errors import GripewatchError
from models.settings import settings
from workers.alerting.notices import NoticeType
from workers.scoring.hub import model_folder
from workers.scoring.scorer import DEFAULT_MODELS

_APP = "wallet"
_PATIENCE_SECONDS = 300
_LONGEST_OUTAGE = 90  # reviews

Post = Callable[[list[dict[str, Any]]], None]


def run_demo(then_exit: bool) -> None:
    settings().make_home()
    os.environ["GRIPEWATCH_HOME"] = str(settings().home / "demo")
    for variable in "DATABASE_URL", "REDIS_URL", *Address:
        os.environ.pop(variable, None)
    # The demo talks to itself, which a proxy on another machine could not pass on.
    os.environ["no_proxy"] = ",".join(
        filter(None, [LOOPBACK, os.environ.get("no_proxy") or os.environ.get("NO_PROXY")])
    )
    # First, so that a missing download ends the demo at once. `up` goes on without a model, and raises an alert.
    server_programs()
    model_folder(DEFAULT_MODELS["default"])
    say("Starting Postgres, Redis, the Celery workers, Flower and the web server.")
    with (
        Receiver() as receiver,
        running_stack(_config(receiver), *map(_port, DEFAULT_PORTS.values()), throwaway=True) as stack,
    ):
        stack.tell_addresses()
        headers = {b"Authorization": f"Bearer {settings().token()}".encode()}
        with httpx.Client(base_url=f"http://{LOOPBACK}:{stack.port}", headers=headers, timeout=60) as api:

            def post(reviews: list[dict[str, Any]]) -> None:
                api.post(f"/api/v1/apps/{_APP}/reviews", json=reviews).raise_for_status()

            chance = random.Random(0)
            _send_history(stack, post, chance)
            page = _stream_until_paged(stack, post, chance, receiver)
        show("\nPAGE (incident.opened, as the webhook received it)")
        show_incident(page["summary"], page)
        if not then_exit:
            show("\nStill running; Ctrl-C stops everything.")
            show("This link opens the incident, signed in. It works once, within 15 minutes; later, use the token.")
            show(one_time_link(urlsplit(page["url"]).path))
            stack.wait_until(lambda: False)


def _config(receiver: Receiver) -> Config:
    app = {"name": _APP, "features": FEATURES, "channels": ["oncall"]}
    return Config.model_validate(
        {"apps": [app], "channels": [{"name": "oncall", "type": "webhook", "url": receiver.url}]}
    )


def _port(usual: int) -> int:
    if is_free(usual):
        return usual
    with socket.create_server((LOOPBACK, 0)) as any_free:
        return int(any_free.getsockname()[1])


def _send_history(stack: Stack, post: Post, chance: random.Random) -> None:
    history = ordinary_history(chance, datetime.now(UTC), days=28, per_day=60)
    show(f"\nAll reviews here are synthetic. First, four ordinary weeks of them: {len(history):,}.")
    post(history)
    deadline = time.monotonic() + _PATIENCE_SECONDS
    with progress_bar("Scoring") as progress:

        def is_scored() -> bool:
            (app,) = status()["apps"]
            progress(app["scored"] / len(history))
            if time.monotonic() > deadline or app["alerts"]:
                raise GripewatchError(" ".join(app["alerts"]) or f"the reviews were not scored; see {settings().logs}")
            return bool(app["waiting"] == 0)

        stack.wait_until(is_scored)
    show("They went through Redis and Celery into Postgres, and are now the baseline.")


def _stream_until_paged(stack: Stack, post: Post, chance: random.Random, receiver: Receiver) -> dict[str, Any]:
    show("\nNow version 4.2.0 ships, and breaks signing in. Reviews as they arrive:")
    for number in range(_LONGEST_OUTAGE):
        now = datetime.now(UTC)
        is_hit = number >= 3 and chance.random() < 0.6
        review = complaint(chance, now, LOGIN_COMPLAINTS, "4.2.0") if is_hit else ordinary_review(chance, now)
        post([review])
        show(f"  {'*' * review['rating']:5} {review['version']}  {review['text']}")
        time.sleep(0.7)
        stack.supervisor.tend()
        if pages := receiver.of_type(NoticeType.OPENED):
            return pages[0]
    raise GripewatchError(f"no page came; see {settings().logs}")
