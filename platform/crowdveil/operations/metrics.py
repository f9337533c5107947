"""Prometheus metrics. Their labels name routes and campaigns, and never a worker or a path."""

import os
from collections.abc import Iterator
from functools import cache

from django.db import Error
from django.http import HttpRequest
from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from crowdveil.campaigns.models import Campaign, Lease, Round
from crowdveil.campaigns.progress import unreviewed

REQUESTS = Histogram(
    "crowdveil_request_seconds",
    "Time to answer a request",
    ["route", "status"],
    buckets=[0.005, 0.025, 0.1, 0.25, 1, 5],
    registry=None,
)
_series = cache(REQUESTS.labels)

GAUGES = {
    "last_round_timestamp_seconds": "When a round last finished, even with nothing to decide",
    "round_failing": "1 if the last round failed",
    "round_fallback": "1 if the last recorded round could not load its policy",
    "round_seconds": "How long the last recorded round took",
    "workers_listening": "Workers on shift whose phones are polling",
    "offers_open": "Offers that are unanswered or accepted",
    "readings_unreviewed": "Readings that wait for review",
}


def count_request(request: HttpRequest, status: int, seconds: float) -> None:
    route = request.resolver_match.route if request.resolver_match else "other"
    _series(route, status).observe(seconds)


def exposition() -> bytes:
    registry = CollectorRegistry()
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:  # gunicorn's processes each count in a file there
        MultiProcessCollector(registry)
    else:
        registry.register(REQUESTS)
    registry.register(LiveCampaigns())
    return generate_latest(registry)


class LiveCampaigns(Collector):
    """The gauges of live campaigns.

    They are read from the database, so they cover every machine.
    """

    def collect(self) -> Iterator[Metric]:
        try:
            live = Lease.objects.filter(campaign__state=Campaign.State.LIVE).defer("plan")
            figures = {str(lease.pk): _figures(lease) for lease in live.select_related("campaign")}
        except Error:
            figures = None
        yield GaugeMetricFamily("crowdveil_database_up", "1 if it answers", figures is not None)
        for name, meaning in GAUGES.items():
            gauge = GaugeMetricFamily(f"crowdveil_{name}", meaning, labels=["campaign"])
            for campaign_id, values in (figures or {}).items():
                gauge.add_metric([campaign_id], values[name])
            yield gauge


def _figures(lease: Lease) -> dict[str, float]:
    campaign = lease.campaign
    last = campaign.rounds.order_by("at").last() or Round()
    return {
        "last_round_timestamp_seconds": lease.finished_at.timestamp() if lease.finished_at else 0,
        "round_failing": bool(lease.error),
        "round_fallback": bool(last.fallback),
        "round_seconds": (last.read_ms + last.decide_ms + last.commit_ms) / 1000,
        "workers_listening": campaign.workers.listening(campaign.now()).count(),
        "offers_open": campaign.offers.filter(ended_at=None).count(),
        "readings_unreviewed": unreviewed(campaign),
    }
