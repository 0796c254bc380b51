"""`status`, in Prometheus's format."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from gripewatch.operations.status import status

_APP_GAUGES = {
    "reviews": "Reviews stored",
    "scored": "Reviews scored",
    "waiting": "Reviews waiting for a scorer",
    "failed": "Reviews that could not be scored",
    "open_incidents": "Incidents that are open",
    "unsent_notices": "Notices that a channel has yet to take",
}


class _StatusCollector(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        current = status()
        yield GaugeMetricFamily("gripewatch_ready", "1 while both servers and every role answer", current["ready"])
        for name, meaning in _APP_GAUGES.items():
            gauge = GaugeMetricFamily(f"gripewatch_{name}", meaning, labels=["app"])
            for app in current["apps"]:
                gauge.add_metric([app["name"]], app[name])
            yield gauge


def metrics_text() -> bytes:
    registry = CollectorRegistry(auto_describe=False)
    registry.register(_StatusCollector())
    return generate_latest(registry)
