"""A crowd of phones that each poll every ten seconds, while rounds run."""

import numpy as np
from django.db import connection
from django.utils import timezone

from benchmarks import crowds
from benchmarks.api.load import Outcome, request, send
from benchmarks.cluster import cluster
from benchmarks.harness import Bench
from benchmarks.installation import installation
from benchmarks.services import wait_for
from crowdveil.campaigns.models import Campaign
from workers_app.api.work import POLL_SECONDS

POLLS_EACH, CONNECTIONS = 3, 100
CITY_KM = 4


def five_thousand(bench: Bench) -> None:
    outcome, rounds = _poll(bench, 5000)
    slowest = float(np.quantile(outcome.latencies, 0.99))
    measured = f"{outcome.errors} errors, 99% under {1000 * slowest:.0f} ms, {rounds} rounds"
    met = not outcome.errors and slowest < 0.25 and rounds > 0
    bench.target("5,000 phones: no errors, and 99% under 250 ms", measured, met)


def twenty_thousand(bench: Bench) -> None:
    """An aim, with no target to miss."""
    _poll(bench, 20_000)


def _poll(bench: Bench, phones: int) -> tuple[Outcome, int]:
    rng = np.random.default_rng(bench.seed)
    Campaign.objects.update(state=Campaign.State.CLOSED)  # those of earlier parts
    campaign = crowds.open_campaign(round_seconds=10)
    with cluster(installation().folder, {}, web=1, rounds=1, schedule=1) as running:
        crowds.add_tasks(campaign, rng, 10_000, CITY_KM)
        tokens = crowds.add_workers(campaign, rng, phones, CITY_KM)
        connection.cursor().execute("ANALYZE")
        polls = [request("GET", "/api/v1/phone/offers", f"Bearer {token}") for token in tokens]
        wait_for(campaign.offers.exists, "the first round", seconds=600)
        crowds.spread_heartbeats(campaign)
        began = timezone.now()
        outcome = send(running.url, polls * POLLS_EACH, CONNECTIONS, phones / POLL_SECONDS, 45)
        rounds = campaign.rounds.filter(at__gte=began).count()
    latencies = (f"{1000 * s:,.0f}" for s in np.quantile(outcome.latencies, [0.5, 0.99, 1]))
    rate = f"{(len(outcome.latencies) - outcome.errors) / outcome.seconds:,.0f}"
    bench.table(
        f"{phones:,} phones and 10,000 tasks, with a round every 10 s",
        ["Polls a second", "Unanswered or failed", "Median ms", "99%", "Most", "Rounds", "Offers"],
        [[rate, outcome.errors, *latencies, rounds, campaign.offers.count()]],
    )
    return outcome, rounds
