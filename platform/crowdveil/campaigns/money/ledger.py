"""What each account is owed.

A reward is owed through its offer, which links the worker to the reading anyway. Only when the
offer is deleted does the reward move into the account's balance. So no row that outlives the purge
is written beside a reading.
"""

from decimal import Decimal
from typing import Any

from django.db.models import Count, Q, QuerySet

from crowdveil.campaigns.models import Account, Campaign, Offer
from crowdveil.campaigns.models.base import ZERO, sum_of_money
from crowdveil.core.db.row_order import shuffle_rows
from crowdveil.core.db.sql import update_each

ANONYMITY_SET = 3  # the fewest accounts among which a reading must be able to hide
# Offers whose reading has earned a reward that is in no payout and in no balance yet.
UNSETTLED = Q(reading__credited=True, settled=False)


def total(rows: QuerySet[Any], field: str = "amount") -> Decimal:
    return (rows.aggregate(total=sum_of_money(field))["total"] or ZERO).quantize(ZERO)


def paid_out(campaign: Campaign) -> Decimal:
    return total(campaign.payouts.all(), "total")


def owed(campaign: Campaign) -> Decimal:
    """Returns all that was earned and is in no payout, whether or not it has been settled."""
    spent = Campaign.objects.values_list("spent", flat=True).get(pk=campaign.pk)
    return spent - paid_out(campaign)


def settle(campaign: Campaign, offers: QuerySet[Offer]) -> None:
    """Moves the rewards of offers that are about to be deleted into their accounts' balances.

    Call `shuffle_accounts` in the same transaction, with the campaign locked.
    """
    earning = offers.filter(UNSETTLED)
    _note_common_rewards(campaign, earning)
    earners = earning.values_list("worker__account", "worker__account__balance").annotate(
        amount=sum_of_money("reading__reward")
    )
    accounts = [
        Account(pk=pk, balance=balance + amount.quantize(ZERO)) for pk, balance, amount in earners
    ]
    update_each(accounts, ["balance"])


def common_rewards(campaign: Campaign, among: set[Decimal]) -> set[Decimal]:
    """Finds those of these rewards that enough different accounts are known to have earned."""
    stored = Campaign.objects.values_list("common_rewards", flat=True).get(pk=campaign.pk)
    common = among & set(map(Decimal, stored))
    if among - common:
        earned = campaign.offers.filter(reading__credited=True).values_list("reading__reward")
        earners = earned.annotate(Count("worker", distinct=True))
        common |= among & {reward for reward, count in earners if count >= ANONYMITY_SET}
    return common


def _note_common_rewards(campaign: Campaign, offers: QuerySet[Offer]) -> None:
    """Remembers which of their rewards are common, while it is still known who earned them."""
    rewards = set(offers.values_list("reading__reward", flat=True).distinct())
    row = Campaign.objects.filter(pk=campaign.pk)
    stored = set(row.values_list("common_rewards", flat=True).get())
    if new := set(map(str, common_rewards(campaign, rewards))) - stored:
        row.update(common_rewards=sorted(stored | new))


def shuffle_accounts(campaign: Campaign) -> None:
    """Writes every account again, or the few that changed would point to the same readings."""
    shuffle_rows(Account, "campaign_id", [campaign.pk])
