"""Turns a template into a page. Everything that a template prints is escaped."""

import re
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from gripewatch.web.highlighting import highlighted
from workers.alerting.notices import span, topic

_TIME = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d(?::\d\d)?[+-]\d\d:\d\d)")


def render(request: Request, template: str, status_code: int = 200, **context: Any) -> HTMLResponse:
    """With `app_name` in the context, the page gets that app's navigation."""
    common = {
        "url": partial(link, request),
        "here": request.url.path,
        "csrf": getattr(request.state, "csrf", None),
        "can_write": getattr(request.state, "can_write", False),
        "app_name": None,
    }
    return HTMLResponse(_TEMPLATES.get_template(template).render(common | context), status_code)


def link(request: Request, path: str, *segments: object, **query: object) -> str:
    """A path under the proxy's prefix. Each segment fills one {} in it; empty query values are left out."""
    filled = path.format(*(quote(str(each), safe="") for each in segments))
    given = urlencode({name: value for name, value in query.items() if value not in (None, "")}, doseq=True)
    return f"{request.scope.get('root_path', '')}{filled}{'?' * bool(given)}{given}"


def _when(at: datetime | str) -> Markup:
    """In UTC, until the page's script puts it in the reader's own zone."""
    at = _parsed(at)
    return Markup('<time datetime="{}" data-local>{}</time>').format(at.isoformat(), f"{at:%d %b %Y, %H:%M} UTC")


def _ago(at: datetime | str) -> Markup:
    at = _parsed(at)
    age = span((datetime.now(UTC) - at).total_seconds())
    return Markup('<time datetime="{0}" title="{0}">{1} ago</time>').format(at.isoformat(timespec="seconds"), age)


def _with_times(message: str) -> Markup:
    parts = _TIME.split(message)
    try:
        return Markup().join(_when(part) if index % 2 else part for index, part in enumerate(parts))
    except ValueError, OverflowError:  # it only looked like a time
        return Markup.escape(message)


def _parsed(at: datetime | str) -> datetime:
    return (datetime.fromisoformat(at) if isinstance(at, str) else at).astimezone(UTC)


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 10 or value == int(value) else f"{value:.2g}"


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}"


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"when": _when, "ago": _ago, "span": span, "number": _number, "percent": _percent}
_TEMPLATES.filters |= {"with_times": _with_times, "topic": topic, "highlighted": highlighted, "merged": dict}
