"""Purges noisy points, and the links from workers to tasks, once a campaign's time is up."""

from datetime import timedelta

from crowdveil.campaigns.bulk import among
from crowdveil.campaigns.holdings import locked
from crowdveil.campaigns.models import Campaign, Reading
from crowdveil.campaigns.review import pay_unreviewed
from crowdveil.dispatch.models import CheckIn, Lease, Offer
from crowdveil.dispatch.sweep import sweep


def purge(campaign: Campaign) -> None:
    """Readings stay, linked to nobody. One that was never reviewed is paid first."""
    sweep(campaign)
    cutoff = campaign.now() - timedelta(days=campaign.retention_days)
    old_offers = campaign.offers.filter(ended_at__lt=cutoff).values_list("pk", flat=True)
    for offers in among(Offer.objects.all(), old_offers):
        with locked(campaign):
            offers = offers.filter(ended_at__lt=cutoff)  # a late reading may have come since
            pay_unreviewed(campaign=campaign, readings=Reading.objects.filter(offer__in=offers))
            offers.delete()
    with locked(campaign):
        CheckIn.objects.filter(worker__campaign=campaign, ends_at__lt=cutoff).delete()
        campaign.workers.filter(last_seen_at__lt=cutoff).update(last_seen_at=None)
        if campaign.state != Campaign.State.LIVE:
            Lease.objects.filter(pk=campaign.pk).update(plan=b"")
