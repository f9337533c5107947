"""A crowd of phones that each poll every ten seconds, while rounds run."""

import numpy as np
from django.db import connection
from django.utils import timezone

from benchmarks import crowds
from benchmarks.api.load import Outcome, request, send, serving_seconds
from benchmarks.cluster import cluster
from benchmarks.harness import Bench
from benchmarks.installation import installation
from benchmarks.services import wait_for
from crowdveil.campaigns.models import Campaign
from workers_app.api.work import POLL_SECONDS

POLLS_EACH, CONNECTIONS, LONGEST_SECONDS = 3, 100, 45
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
    bench.console.print(f"\nLoading {phones:,} phones, which then poll for half a minute.")
    rng = np.random.default_rng(bench.seed)
    Campaign.objects.update(state=Campaign.State.CLOSED)  # those of earlier parts
    campaign = crowds.open_campaign(round_seconds=10)
    crowds.add_tasks(campaign, rng, 10_000, CITY_KM)
    tokens = crowds.add_workers(campaign, rng, phones, CITY_KM)
    connection.cursor().execute("ANALYZE")
    polls = [request("GET", "/api/v1/phone/offers", f"Bearer {token}") for token in tokens]
    with cluster(installation().folder, {}, web=1, rounds=1, schedule=1) as running:
        wait_for(campaign.offers.exists, "the first round", seconds=280)  # then phones fall silent
        send(running.url, polls[:200], CONNECTIONS)  # each thread connects to the database
        crowds.spread_heartbeats(campaign)
        began, before = timezone.now(), serving_seconds(running)
        per_second = phones / POLL_SECONDS
        outcome = send(running.url, polls * POLLS_EACH, CONNECTIONS, per_second, LONGEST_SECONDS)
        cpu_seconds = serving_seconds(running) - before
        rounds = campaign.rounds.filter(at__gte=began).count()
    latencies = (f"{1000 * s:,.0f}" for s in np.quantile(outcome.latencies, [0.5, 0.99, 1]))
    answered = len(outcome.latencies) - outcome.errors
    rate, cpu = f"{answered / outcome.seconds:,.0f}", f"{1000 * cpu_seconds / max(answered, 1):.2f}"
    bench.table(
        f"{phones:,} phones and 10,000 tasks, with a round every 10 s",
        ["Polls a second", "Unanswered", "Median ms", "99%", "Most", "CPU ms each", "Rounds"],
        [[rate, outcome.errors, *latencies, cpu, rounds]],
    )
    return outcome, rounds
