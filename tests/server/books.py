from crowdveil.campaigns.ledger import total
from crowdveil.campaigns.models import LedgerEntry
from tests.server.factories import fresh


def assert_books_balance(campaign):
    """Recounts every counter from the rows that it stands for."""
    campaign = fresh(campaign)
    for task in campaign.tasks.all():
        assert task.held == task.offers.filter(state__in=["offered", "accepted"]).count()
        assert task.accepted == task.offers.filter(state="accepted").count()
        assert task.filled == task.readings.filter(state__in=["submitted", "approved"]).count()
    offered = total(campaign.offers.filter(state__in=["offered", "accepted"]), "reward")
    assert campaign.reserved == offered + total(campaign.readings.filter(reserved=True), "reward")
    earnings = LedgerEntry.objects.filter(account__campaign=campaign, batch=None)
    assert campaign.spent == total(earnings)
    assert campaign.spent == total(campaign.readings.filter(credited=True), "reward")
    assert campaign.budget is None or campaign.reserved + campaign.spent <= campaign.budget
