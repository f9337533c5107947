"""What a server does with no request. Django must be set up."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial

from django.db.models import F

from benchmarks.breadth import in_use
from benchmarks.breadth.campaign import RunningCampaign
from benchmarks.breadth.requests import rolled_back_row
from benchmarks.breadth.routes.states import close_campaign, give_map, ripen
from benchmarks.breadth.rows import Row
from benchmarks.services import wait_for
from crowdveil.campaigns.erasure.campaigns import finish_deleting, mark_deleted
from crowdveil.campaigns.erasure.readings import delete_expired_readings
from crowdveil.campaigns.models import Campaign, Delivery, Notice, Subscription
from crowdveil.campaigns.notices import tell
from crowdveil.campaigns.outlets import Event, announce_readings
from crowdveil.campaigns.retention import purge
from crowdveil.dispatch.rounds import run_round
from crowdveil.dispatch.tables import table_for
from crowdveil.edge import slots
from crowdveil.edge.models import EdgeJob
from crowdveil.edge.sweep import sweep
from crowdveil.maps.requests import prepare_for_new_sites
from crowdveil.maps.stored import NEW_SITES
from crowdveil.operations.jobs import run_job
from crowdveil.push import sending as push
from crowdveil.results.public.batches import publish
from crowdveil.results.webhooks import sending as webhooks

MESSAGES = 50  # at a scale of one

row = partial(rolled_back_row, "Background")


def background(running: RunningCampaign) -> Iterator[Row]:
    for rows in (_rounds, _erasure, _ways_out, _edge):
        yield from rows(running)


def _rounds(running: RunningCampaign) -> Iterator[Row]:
    campaign = running.campaign

    def listen(one_in: int = 1) -> None:
        now = campaign.now()
        campaign.bookings.exclude(plan_at=None).update(plan_at=now + timedelta(days=1))
        campaign.workers.update(last_seen_at=now - timedelta(hours=1))
        campaign.workers.alias(turn=F("pk") % one_in).filter(turn=0).update(last_seen_at=now)
        # Or the others would count as listening, by push.
        Subscription.objects.filter(worker__in=campaign.workers.exclude(last_seen_at=now)).delete()

    def book_today() -> None:
        campaign.workers.update(last_seen_at=campaign.now() - timedelta(hours=1))
        in_use.book(campaign, campaign.workers.all(), timedelta(hours=1))

    def load_the_map() -> None:
        give_map(running)
        wait_for(lambda: table_for(campaign), "the map's table")
        listen(one_in=5)  # or workers times sites would pass the limit for streets

    def play_on_streets() -> None:
        record = run_round(campaign.pk)
        assert record
        assert record.on_streets

    def add_a_site() -> None:
        give_map(running)
        campaign.sites.create(key="new", lat=45.001, lon=7.001)
        prepare_for_new_sites(campaign)

    def prepare() -> None:
        run_job(campaign.jobs.get(kind=NEW_SITES).pk)

    play = partial(run_round, campaign.pk)
    yield row("A round", play, listen)
    yield row("Rounds for a booking by every worker", play, book_today)
    yield row(
        "The first round on streets, for a fifth of the workers", play_on_streets, load_the_map
    )
    yield row("Preparing the map for one more site", prepare, add_a_site)


def _erasure(running: RunningCampaign) -> Iterator[Row]:
    def keeping(**days: int) -> Campaign:
        campaign = Campaign.objects.get(pk=running.campaign.pk)
        vars(campaign).update(days)
        return campaign

    def delete() -> None:
        mark_deleted(campaign=(doomed := keeping()))
        finish_deleting(doomed)

    yield row("Purging two days", lambda: purge(keeping(retention_days=2)))
    yield row(
        "Deleting old readings", lambda: delete_expired_readings(keeping(keep_readings_days=2))
    )
    yield row("Deleting the campaign", delete, partial(close_campaign, running.campaign))


def _ways_out(running: RunningCampaign) -> Iterator[Row]:
    campaign, count = running.campaign, MESSAGES * running.scale

    def note_news() -> None:
        Notice.objects.all().delete()
        tell(campaign.workers.values_list("pk", flat=True)[:count], Notice.Kind.ANNOUNCED)

    def send_news() -> None:
        push.send_due()
        assert Notice.objects.filter(waiting=False).count() == count
        assert not campaign.workers.filter(subscription=None).exists()

    def note_events() -> None:
        ids = list(campaign.readings.values_list("pk", flat=True)[:count])
        announce_readings(campaign, ids, Event.SUBMITTED)

    def send_events() -> None:
        webhooks.send_due()
        assert not Delivery.objects.filter(due_at__isnull=False).exists()

    yield row("Sending notifications by push", send_news, note_news)
    yield row("Sending webhooks", send_events, note_events)
    yield row(
        "Publishing every reading", lambda: publish(campaign.public_page), lambda: ripen(campaign)
    )


def _edge(running: RunningCampaign) -> Iterator[Row]:
    campaign, node = running.campaign, running.campaign.edge_node

    def post_jobs() -> None:
        facts = {"node": node, "field": "level", "size": 3200, "local_ms": 512}
        EdgeJob.objects.bulk_create(
            EdgeJob(reading=reading, bandwidth_kbps=256 * 4 ** (reading.pk % 3), **facts)
            for reading in campaign.readings.all()[: 25 * running.scale]
        )

    yield row("An edge slot", lambda: slots.solve_slot(node), post_jobs)
    yield row("The edge node's sweep", lambda: sweep(node))
