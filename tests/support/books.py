from crowdveil.campaigns.models import PayoutLine
from crowdveil.campaigns.money.ledger import UNSETTLED, owed, paid_out, total
from tests.support.factories import fresh


def assert_books_balance(campaign):
    """Recounts every counter from the rows that it stands for."""
    campaign = fresh(campaign)
    for task in campaign.tasks.all():
        assert task.held == task.offers.filter(state__in=["offered", "accepted"]).count()
        assert task.accepted == task.offers.filter(state="accepted").count()
        filling = task.readings.filter(state__in=["submitted", "approved"]).count()
        assert task.filled == filling + task.deleted_readings.filter(filled=True).count()
    offered = total(campaign.offers.filter(state__in=["offered", "accepted"]), "reward")
    offered += total(campaign.offers.exclude(kept_until=None), "reward")
    assert campaign.reserved == offered + total(campaign.readings.filter(reserved=True), "reward")
    unsettled = total(campaign.offers.filter(UNSETTLED), "reading__reward")
    assert owed(campaign) == unsettled + total(campaign.accounts.all(), "balance")
    assert paid_out(campaign) == total(PayoutLine.objects.filter(batch__campaign=campaign))
    # Those who left or were blocked give up rewards, and their readings do not show it.
    credited = campaign.readings.filter(credited=True)
    deleted = total(campaign.deleted_readings.all(), "credited")
    # An undo does not take back what an author who has left had earned by then.
    undone = campaign.readings.filter(credited=False, credited_after__isnull=False, offer=None)
    kept = total(undone, "reward")
    assert campaign.spent <= total(credited, "reward") + deleted + kept
    if not (deleted or kept) and not credited.exclude(offer__worker__blocked=False).exists():
        assert campaign.spent == total(credited, "reward")
    assert campaign.budget is None or campaign.reserved + campaign.spent <= campaign.budget
