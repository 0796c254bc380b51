"""The API's routes, from its OpenAPI description; and the metrics."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from gripewatch.web.access.guard import OPEN_PATHS, access_needed
from gripewatch.web.app import create_app
from gripewatch.web.metrics import METRICS, PREFIX
from tools.reference.markdown import codes, table


def api_page() -> Iterator[str]:
    spec = create_app("unused").openapi()
    by_tag = defaultdict(list)
    for path, methods in spec["paths"].items():
        for method, route in methods.items():
            access = "none" if path in OPEN_PATHS else f"`{access_needed(method.upper(), path)}`"
            row = [f"`{method.upper()} {path}`", access, _inputs(route, spec), route["description"]]
            by_tag[route.get("tags", ["reviews"])[0]].append(row)
    yield "# API routes"
    yield (
        "[API](../api.md) covers paging and errors, and [Access](../access.md#tokens) the tokens.\n"
        "`GET /openapi.json` gives each field's type and limits."
    )
    for tag, rows in sorted(by_tag.items()):
        yield f"## {tag.capitalize()}"
        yield table(["Request", "Token", "Takes", "Does"], rows)


def metrics_page() -> Iterator[str]:
    yield "# Metrics"
    yield (
        "`GET /metrics` gives these; see [Monitoring](../monitoring.md#prometheus). Those that end in `_total` are\n"
        "counters, and the rest are gauges."
    )
    rows = ([f"`{PREFIX}{name}`", codes(labels), meaning] for name, (labels, meaning) in METRICS.items())
    yield table(["Metric", "Labels", "Meaning"], rows)


def _inputs(route: dict[str, Any], spec: dict[str, Any]) -> str:
    query = [each["name"] for each in route.get("parameters", ()) if each["in"] == "query"]
    parts = [f"Query: {codes(query)}"] if query else []
    for media_type, content in route.get("requestBody", {}).get("content", {}).items():
        schema = content["schema"].get("anyOf", [content["schema"]])[0]
        if "$ref" in schema:
            schema = spec["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        form = "Form" if "form" in media_type else "JSON list of" if "items" in schema else "JSON"
        parts.append(f"{form}: {codes(schema.get('items', schema)['properties'])}")
    return ". ".join(parts)
