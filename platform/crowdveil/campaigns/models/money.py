"""The ledger. It knows accounts and amounts, and nothing of tasks or places."""

import secrets
from typing import Any, NoReturn

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from crowdveil.campaigns.models.base import ZERO, check, money
from crowdveil.campaigns.models.campaign import Campaign
from crowdveil.tokens import new_code


class Account(models.Model):
    """Outlives its worker, so that one who was erased can still claim what they earned."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="accounts")
    claim_code = models.CharField(max_length=20, unique=True, default=new_code, editable=False)

    def __str__(self) -> str:
        return f"Account {self.pk}"


class PayoutBatch(models.Model):
    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="payouts")
    total = money(default=ZERO)
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Payout {self.pk}"


def random_id() -> int:
    return secrets.randbits(63)


def _refuse(*args: Any, **options: Any) -> NoReturn:
    raise TypeError("the ledger is append-only")


class LedgerQuerySet(models.QuerySet["LedgerEntry"]):
    update = delete = _refuse


class LedgerEntry(models.Model):
    """An earning (positive) or a payout (negative, with its batch).

    It has no time and a random id, so that neither time nor order matches it to a reading.
    """

    id = models.BigIntegerField(primary_key=True, default=random_id, editable=False)
    account = models.ForeignKey(Account, models.PROTECT, related_name="entries")
    amount = money(validators=[])
    batch = models.ForeignKey(
        PayoutBatch, models.PROTECT, null=True, blank=True, related_name="entries"
    )

    objects = LedgerQuerySet.as_manager()

    class Meta:
        constraints = [
            check(
                "ledger_earning_or_payout",
                Q(amount__gt=0, batch=None) | Q(amount__lt=0, batch__isnull=False),
            ),
            models.UniqueConstraint("batch", "account", name="one_payout_per_batch"),
        ]

    def __str__(self) -> str:
        return str(self.amount)

    def save(self, *args: Any, **options: Any) -> None:
        if not self._state.adding:
            _refuse()
        super().save(*args, **options)

    delete = _refuse
