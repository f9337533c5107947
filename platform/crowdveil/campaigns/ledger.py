"""Credits workers' accounts, and pays them out."""

from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal

from django.contrib.auth.models import User
from django.db.models import QuerySet, Sum

from crowdveil.campaigns.holdings import locked, move_money
from crowdveil.campaigns.models import Campaign, LedgerEntry, PayoutBatch
from crowdveil.campaigns.models.base import ZERO, in_cents


def credit(campaign: Campaign, earnings: Iterable[tuple[int, Decimal]]) -> None:
    """Spends from the locked campaign's budget. `earnings` are pairs of account id and amount."""
    totals: dict[int, Decimal] = defaultdict(Decimal)
    for account_id, amount in earnings:
        totals[account_id] += amount
    LedgerEntry.objects.bulk_create(
        LedgerEntry(account_id=account_id, amount=total)
        for account_id, total in totals.items()
        if total
    )
    move_money(campaign, spent=sum(totals.values(), ZERO))


def total(rows: QuerySet, field: str = "amount") -> Decimal:
    return (rows.aggregate(total=in_cents(Sum(field)))["total"] or ZERO).quantize(ZERO)


def owed(campaign: Campaign) -> Decimal:
    return total(LedgerEntry.objects.filter(account__campaign=campaign))


def make_payout(*, campaign: Campaign, user: User | None = None) -> PayoutBatch | None:
    """Settles every account that is owed something, or returns None if none is."""
    with locked(campaign):
        accounts = campaign.accounts.annotate(balance=in_cents(Sum("entries__amount")))
        balances = dict(accounts.filter(balance__gt=0).values_list("pk", "balance"))
        if not balances:
            return None
        amount = sum(balances.values(), ZERO).quantize(ZERO)
        batch = PayoutBatch.objects.create(campaign=campaign, total=amount, created_by=user)
        LedgerEntry.objects.bulk_create(
            LedgerEntry(account_id=account_id, amount=-balance, batch=batch)
            for account_id, balance in balances.items()
        )
        return batch


def payout_rows(batch: PayoutBatch) -> list[tuple[str, Decimal]]:
    """One claim code and the amount to pay it, for each account in the batch."""
    rows = batch.entries.values_list("account__claim_code", "amount")
    return sorted((claim_code, -amount) for claim_code, amount in rows)
