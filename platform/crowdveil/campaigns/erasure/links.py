"""Deletes offers, the only links from workers to tasks, and keeps what was earned through them."""

from django.db.models import QuerySet

from crowdveil.campaigns.models import Campaign, Notice, Offer, Subscription, Worker
from crowdveil.campaigns.money.ledger import settle, shuffle_accounts
from crowdveil.campaigns.offers.states import OfferState
from crowdveil.core.db.row_order import shuffle_rows

CAMPAIGN_OF_WORKER = "(SELECT campaign_id FROM campaigns_worker WHERE id = worker_id)"


def unlink(campaign: Campaign, offers: QuerySet[Offer]) -> int:
    """Deletes offers that have ended. Call `shuffle_workers` in the same transaction."""
    approved = offers.filter(state=OfferState.APPROVED).values("worker")
    Worker.objects.filter(pk__in=approved, proven=False).update(proven=True)
    # The time of such a notice is that of a reading's verdict, even of one that was undone since.
    verdicts = Notice.objects.filter(kind__in=[Notice.Kind.REJECTED, Notice.Kind.REDO])
    verdicts.filter(worker__in=offers.exclude(reading=None).values("worker")).delete()
    settle(campaign, offers)
    return offers.delete()[0]


def shuffle_workers(campaign: Campaign) -> None:
    """Writes again all that outlives the links, so that no row of it dates from one of them."""
    shuffle_rows(Worker, "campaign_id", [campaign.pk])
    shuffle_rows(Subscription, CAMPAIGN_OF_WORKER, [campaign.pk])
    shuffle_accounts(campaign)
