"""A role's log: one JSON object a line."""

import json
import logging
import os
import sys
from datetime import UTC, datetime
from typing import Any

from celery import current_task

from models.errors import BadInputError
from models.redaction import redacted

_LEVELS = ("debug", "info", "warning", "error")
_OUR_PACKAGES = ("gripewatch", "models", "producers", "workers")


class _JsonLines(logging.Formatter):
    def __init__(self, role: str) -> None:
        super().__init__()
        self._role = role

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "role": self._role,
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if current_task:
            line |= {"task": current_task.name, "task_id": current_task.request.id}
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(
            {key: redacted(each) if isinstance(each, str) else each for key, each in line.items()}, default=str
        )


def log_level() -> str:
    level = os.environ.get("GRIPEWATCH_LOG_LEVEL", "").strip().lower() or "info"
    if level not in _LEVELS:
        raise BadInputError(f"GRIPEWATCH_LOG_LEVEL must be one of {', '.join(_LEVELS)}")
    return level.upper()


def start_logging(role: str) -> None:
    """Libraries stay at warning: below it, they quote URLs that may hold secrets."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_JsonLines(role))
    logging.basicConfig(level=logging.ERROR if log_level() == "ERROR" else logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    for package in _OUR_PACKAGES:
        logging.getLogger(package).setLevel(log_level())
