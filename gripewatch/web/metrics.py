"""The health report, in Prometheus's format. It is read from the servers, so every web process gives the same."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from gripewatch.operations.health import Health, health
from gripewatch.stack.roles import Role

Samples = Iterable[tuple[Mapping[str, str], float]]

_APP_GAUGES = {
    "reviews": "Reviews stored",
    "scored": "Reviews scored",
    "waiting": "Reviews waiting for a scorer",
    "failed": "Reviews that could not be scored",
    "open_incidents": "Incidents that are open",
    "unsent_notices": "Notices that a channel has yet to take",
}
_APP_COUNTERS = {"scorings": "Scorings of a review, rescorings included", "pages": "Incidents that have paged"}
_CHANNEL_GAUGES = {
    "failed": ("failed_notices", "Notices that were refused for good, and not yet retried"),
    "oldest_waiting_seconds": ("lag_seconds", "How long the oldest unsent notice has waited"),
}


class _HealthCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        current = health()
        # Without Redis, nothing is known of the roles.
        parts = ["postgres", "redis", *(Role if "redis" not in current.missing else ())]
        yield _gauge("ready", "1 while both servers and every role answer", [({}, current.ready)])
        yield _gauge("part_up", "1 while it answers", (({"part": p}, p not in current.missing) for p in parts))
        yield _gauge("queue_depth", "Tasks waiting in Redis", (({"queue": q}, n) for q, n in current.queues.items()))
        yield from _of_apps(current)
        yield from _of_sources(current)
        for field, (name, meaning) in _CHANNEL_GAUGES.items():
            samples = (({"channel": each.name}, getattr(each, field)) for each in current.channels)
            yield _gauge(f"channel_{name}", meaning, samples)


def metrics_text() -> bytes:
    registry = CollectorRegistry(auto_describe=False)
    registry.register(_HealthCollector())
    return generate_latest(registry)


def _of_apps(current: Health) -> Iterator[Metric]:
    apps = [({"app": app["name"]}, app) for app in current.apps]
    for name, meaning in _APP_GAUGES.items():
        yield _gauge(name, meaning, ((labels, app[name]) for labels, app in apps))
    for name, meaning in _APP_COUNTERS.items():
        counter = CounterMetricFamily(f"gripewatch_{name}", meaning, labels=["app"])
        for app in current.apps:
            counter.add_metric([app["name"]], app[name])
        yield counter
    yield _gauge("monitoring_alerts", "Monitoring alerts that are raised", ((k, len(a["alerts"])) for k, a in apps))
    lags = (
        (labels | {"queue": queue}, seconds)
        for labels, app in apps
        if app["state"] != "paused"
        for queue, seconds in app["lag_seconds"].items()
    )
    yield _gauge("scoring_lag_seconds", "How long the oldest unscored review has waited", lags)


def _of_sources(current: Health) -> Iterator[Metric]:
    now = datetime.now(UTC)
    sources = [
        ({"app": app["name"], "source": source["name"]}, source)
        for app in current.apps
        if app["state"] != "paused"
        for source in app["sources"]
    ]
    ages = (
        (labels, (now - datetime.fromisoformat(source["data_until"])).total_seconds())
        for labels, source in sources
        if source["data_until"]
    )
    yield _gauge("source_age_seconds", "Since the time up to which the source's reviews have all arrived", ages)
    yield _gauge("source_stale", "1 while the source is stale", ((k, each["state"] == "stale") for k, each in sources))


def _gauge(name: str, meaning: str, samples: Samples) -> Metric:
    gauge = GaugeMetricFamily(f"gripewatch_{name}", meaning)
    for labels, value in samples:
        gauge.add_sample(gauge.name, {key: str(text) for key, text in labels.items()}, float(value))
    return gauge
