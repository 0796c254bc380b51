"""The health report, in Prometheus's format. It is read from the servers, so every web process gives the same."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from gripewatch.operations.health import Health, health
from gripewatch.stack.roles import Role

PREFIX = "gripewatch_"
# Each one's labels and meaning. Those that end in _total are counters, and the rest are gauges.
METRICS: dict[str, tuple[list[str], str]] = {
    "ready": ([], "1 while both servers and every role answer"),
    "part_up": (["part"], "1 while this server or role answers"),
    "queue_depth": (["queue"], "Tasks in Redis. Only a few batches are sent at a time, so this is not the backlog"),
    "reviews": (["app"], "Reviews stored"),
    "scored": (["app"], "Reviews scored"),
    "waiting": (["app"], "Reviews waiting for a scorer"),
    "failed": (["app"], "Reviews that could not be scored"),
    "scorings_total": (["app"], "Scorings of a review, rescorings included"),
    "scoring_lag_seconds": (
        ["app", "queue"],
        "The longest wait since arrival, among the reviews that are last in line",
    ),
    "source_age_seconds": (["app", "source"], "Since the time up to which the source's reviews have all arrived"),
    "source_stale": (["app", "source"], "1 while the source is stale"),
    "open_incidents": (["app"], "Incidents that are open"),
    "pages_total": (["app"], "Incidents that have paged"),
    "monitoring_alerts": (["app"], "Monitoring alerts that are raised"),
    "unsent_notices": (["app"], "Notices that a channel has yet to take"),
    "channel_failed_notices": (["channel"], "Notices that were refused for good, and not yet retried"),
    "channel_lag_seconds": (["channel"], "How long the oldest unsent notice has waited"),
}

_Samples = Iterator[tuple[str, list[str], float]]


class _HealthCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        families = {
            name: (CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily)(
                PREFIX + name, meaning, labels=labels
            )
            for name, (labels, meaning) in METRICS.items()
        }
        for name, labels, value in _samples(health()):
            families[name].add_metric(labels, float(value))
        yield from families.values()


def metrics_text() -> bytes:
    registry = CollectorRegistry(auto_describe=False)
    registry.register(_HealthCollector())
    return generate_latest(registry)


def _samples(current: Health) -> _Samples:
    yield "ready", [], current.ready
    # Without Redis, nothing is known of the roles.
    for part in "postgres", "redis", *(Role if "redis" not in current.missing else ()):
        yield "part_up", [str(part)], part not in current.missing
    for queue, depth in current.queues.items():
        yield "queue_depth", [queue], depth
    for app in current.apps:
        yield from _of_app(app)
    for channel in current.channels:
        yield "channel_failed_notices", [channel.name], channel.failed
        yield "channel_lag_seconds", [channel.name], channel.oldest_waiting_seconds


def _of_app(app: dict[str, Any]) -> _Samples:
    name = app["name"]
    for count in "reviews", "scored", "waiting", "failed", "open_incidents", "unsent_notices":
        yield count, [name], app[count]
    for count in "scorings", "pages":
        yield f"{count}_total", [name], app[count]
    yield "monitoring_alerts", [name], len(app["alerts"])
    if app["state"] == "paused":
        return
    for queue, seconds in app["lag_seconds"].items():
        yield "scoring_lag_seconds", [name, queue], seconds
    for source in app["sources"]:
        yield "source_stale", [name, source["name"]], source["state"] == "stale"
        if source["data_until"]:
            age = datetime.now(UTC) - datetime.fromisoformat(source["data_until"])
            yield "source_age_seconds", [name, source["name"]], age.total_seconds()
