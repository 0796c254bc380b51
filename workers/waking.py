"""Turns the work that Postgres lists into messages."""

from typing import Any

from sqlalchemy import Select

from models.database import transaction
from producers.celery_app import Queue, Task, send


def wake_each(task: Task, queue: Queue, keys: Select[Any], *arguments: object) -> None:
    with transaction() as session:
        found = session.scalars(keys).all()
    for key in found:
        send(task, queue, key, *arguments)
