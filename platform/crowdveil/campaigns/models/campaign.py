"""A campaign, and the versions of its form and of its policy."""

from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator, URLValidator
from django.db import models, transaction
from django.db.models import F, Q
from django.utils import timezone

from crowdveil.campaigns.models.base import (
    MAX_TOTAL,
    ZERO,
    Counted,
    between,
    check,
    in_cents,
    money_total,
    price,
)
from privacy.posterior import RETENTION_DAYS

FIRST_FORM = [{"key": "note", "label": "Note", "type": "text", "required": False}]
FIRST_DAY, LAST_DAY = date(1971, 1, 1), date(2196, 12, 31)
MAX_SHOWN_ATTRIBUTES = 30


class Privacy(models.TextChoices):
    """The phones' presets, from least noise to most."""

    LIGHT = "light"
    STANDARD = "standard"
    STRONG = "strong"


def known_time_zone(name: str) -> None:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValidationError("Enter a time zone such as Europe/London.") from None


def plausible_day(day: date) -> None:
    if not FIRST_DAY <= day <= LAST_DAY:
        raise ValidationError("Check the year.")


def attribute_list(names: object) -> None:
    if not (
        isinstance(names, list)
        and len(names) <= MAX_SHOWN_ATTRIBUTES
        and all(isinstance(name, str) and len(name) <= 200 for name in names)
    ):
        raise ValidationError(f"Choose at most {MAX_SHOWN_ATTRIBUTES} attributes, by name.")


class Campaign(Counted):
    class State(models.TextChoices):
        DRAFT = "draft"
        LIVE = "live"
        PAUSED = "paused"
        CLOSED = "closed"

    name = models.CharField(max_length=200)
    description = models.TextField(blank=True, max_length=5000)
    contact = models.CharField(max_length=200, blank=True)  # whom workers can ask
    state = models.CharField(max_length=10, choices=State, default=State.DRAFT, db_index=True)
    time_zone = models.CharField(max_length=64, default="UTC", validators=[known_time_zone])
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    deleted_at = models.DateTimeField(null=True, editable=False)  # only its money records remain

    paid = models.BooleanField(default=True)
    currency = models.CharField(
        max_length=3,
        default="EUR",
        validators=[RegexValidator(r"^[A-Z]{3}\Z", "Enter three capitals, such as EUR.")],
    )
    budget = money_total(null=True, blank=True)  # none: no limit but MAX_TOTAL
    reserved = money_total(default=ZERO, editable=False)  # by open offers and unreviewed readings
    spent = money_total(default=ZERO, editable=False)  # credited to workers

    min_pay = price(default=ZERO)
    cost_per_km = price(default=Decimal("0.30"))  # unless a check-in gives its own
    queue_cost = price(default=ZERO)  # per hour of unfinished work that a worker holds
    publisher_weight = models.FloatField(default=1, validators=between(0, 100))
    worker_weight = models.FloatField(default=1, validators=between(0, 100))
    detour = models.FloatField(default=1.3, validators=between(1, 10))
    max_leg_km = models.FloatField(default=3, validators=between(0.01, 20_000))  # when unpaid
    round_seconds = models.PositiveIntegerField(default=60, validators=between(10, 3600))
    lead_minutes = models.PositiveIntegerField(default=10, validators=between(1, 1440))

    policy = models.CharField(max_length=40, default="ppo")
    policy_version = models.ForeignKey(  # none: the shipped weights
        "PolicyVersion", models.RESTRICT, null=True, blank=True, related_name="+"
    )
    previous_policy = models.CharField(max_length=40, blank=True)
    previous_policy_version = models.ForeignKey(
        "PolicyVersion", models.RESTRICT, null=True, blank=True, related_name="+"
    )

    least_privacy = models.CharField(max_length=10, choices=Privacy, default=Privacy.LIGHT)
    retention_days = models.PositiveIntegerField(default=RETENTION_DAYS, validators=between(2, 365))
    # The cutoff when `retention_days` was last raised. More days bring no purged link back.
    purged_until = models.DateTimeField(null=True, editable=False)
    keep_readings_days = models.PositiveIntegerField(  # none: until an owner deletes them
        null=True, blank=True, validators=between(1, 36_500)
    )
    controller = models.CharField(max_length=200, blank=True, db_default="")  # answers for the data
    privacy_notice = models.CharField(
        max_length=500, blank=True, db_default="", validators=[URLValidator(["https", "http"])]
    )
    auto_approve = models.BooleanField(default=False)
    check_photos = models.BooleanField(default=True, db_default=True)
    least_form_seconds = models.PositiveIntegerField(  # none: by what each reading answers
        null=True, blank=True, validators=between(0, 86_400)
    )
    ask_site_codes = models.BooleanField(default=False, db_default=False)
    # The names of the sites' attributes that workers see.
    shown_attributes = models.JSONField(
        default=list, db_default=[], blank=True, validators=[attribute_list]
    )
    site_starts = models.BooleanField(default=True)  # workers see the open sites, and choose
    sites_hidden_at = models.DateTimeField(null=True, editable=False)  # when that was turned off

    # What fills the gaps in an imported file. Dates and times are local.
    default_reward = price(default=Decimal("2.00"))
    default_duration_min = models.PositiveIntegerField(default=5, validators=between(0, 1440))
    default_readings = models.PositiveIntegerField(default=1, validators=between(1, 1000))
    default_opens = models.TimeField(default=time(8))
    default_closes = models.TimeField(default=time(20))
    starts_on = models.DateField(null=True, blank=True, validators=[plausible_day])
    ends_on = models.DateField(null=True, blank=True, validators=[plausible_day])

    clock = models.DateTimeField(null=True, editable=False)  # only the demo sets it: see `now`

    common_rewards = models.JSONField(default=list, editable=False)  # see money/ledger.py

    # It changes with the announcements, so that a poll can tell of them at no cost.
    announcements_version = models.CharField(
        max_length=16, db_default="", default="", editable=False
    )

    counters = ("reserved", "spent", "clock", "common_rewards", "announcements_version")

    class Meta:
        constraints = [
            check("campaign_money_not_negative", reserved__gte=0, spent__gte=0),
            check(
                "campaign_within_budget",
                Q(budget=None) | Q(budget__gte=in_cents(F("reserved") + F("spent"))),
                message="The budget cannot be less than what is already spent or reserved.",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **options: Any) -> None:
        is_new = self._state.adding
        with transaction.atomic():
            super().save(*args, **options)
            if is_new:
                self.forms.create(version=1, fields=FIRST_FORM)
                ReadingBytes.objects.create(campaign=self)
                Lease.objects.create(campaign=self)

    def now(self) -> datetime:
        """Returns the time by which this campaign's windows, shifts and offers run.

        The one seam for the demo, which moves its campaign's clock by hand. It is stored with the
        campaign, so that no setting and no other campaign can move a real one's.
        """
        return self.clock or timezone.now()

    def retention_cutoff(self) -> datetime:
        """Returns the time before which every link to a worker is due to be purged."""
        cutoff = self.now() - timedelta(days=self.retention_days)
        return max(cutoff, self.purged_until or cutoff)

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def budget_left(self) -> Decimal | None:
        return None if self.budget is None else self.budget - self.reserved - self.spent

    @property
    def spendable(self) -> Decimal:
        """Returns what may still be reserved.

        Even with no budget there is an end, so no sum overflows.
        """
        return (MAX_TOTAL if self.budget is None else self.budget) - self.reserved - self.spent

    def current_form(self) -> "FormVersion":
        return self.forms.latest("version")


class Lease(models.Model):
    """A campaign's place in the schedule. Its times are real, whatever the campaign's clock."""

    campaign = models.OneToOneField(
        Campaign, models.CASCADE, primary_key=True, related_name="lease"
    )
    holder = models.UUIDField(null=True, blank=True)
    held_until = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now)
    nudged = models.BooleanField(default=False)  # the pools changed since a round last began
    finished_at = models.DateTimeField(null=True, blank=True)  # also of a round with empty pools
    error = models.TextField(blank=True)  # why the last round failed, if it did
    newcomers_full = models.BooleanField(default=False)  # see offers/probation.py
    plan = models.BinaryField(default=bytes)  # int64 pairs of worker and task id, to start from

    def __str__(self) -> str:
        return f"Lease of campaign {self.pk}"


class ReadingBytes(models.Model):
    """The size of a campaign's photos and long answers.

    It is not in the campaign's own row, which workers who submit side by side must not lock.
    """

    campaign = models.OneToOneField(Campaign, models.CASCADE, primary_key=True, related_name="+")
    total = models.PositiveBigIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.total} bytes"


class FormVersion(models.Model):
    """One version of a campaign's form. It is never edited, so that older readings stay valid."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="forms")
    version = models.PositiveIntegerField()
    fields = models.JSONField()  # see crowdveil/forms/schema.py
    format = models.PositiveSmallIntegerField(default=1, db_default=1)  # that a client must know
    language = models.CharField(max_length=40, blank=True, db_default="")  # of untranslated texts
    pictures = models.CharField(max_length=16, blank=True, db_default="")  # their digest, if any
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint("campaign", "version", name="form_version_once")]

    def __str__(self) -> str:
        return f"Form version {self.version}"


class Picture(models.Model):
    """A picture that the form or a task's instructions show. Phones fetch them all at once."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="pictures")
    name = models.CharField(max_length=100)  # in small letters
    data = models.BinaryField()  # a JPEG that the server encoded itself

    class Meta:
        constraints = [models.UniqueConstraint("campaign", "name", name="picture_name_once")]

    def __str__(self) -> str:
        return self.name


class PolicyVersion(models.Model):
    """Weights that a publisher uploaded or that were learned from the campaign's logs."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="policy_versions")
    name = models.CharField(max_length=40)  # of the policy that the weights fit
    version = models.CharField(max_length=64)  # a short hash of the weights
    weights = models.BinaryField()  # safetensors
    note = models.CharField(max_length=200, blank=True)
    evidence = models.JSONField(default=dict, blank=True)  # such as a candidate's estimated gain
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint("campaign", "name", "version", name="policy_version_once")
        ]

    def __str__(self) -> str:
        return f"{self.name} {self.version}"
