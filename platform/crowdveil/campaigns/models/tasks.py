"""Places, and the windows in which they want readings."""

from django.db import models
from django.db.models import Case, F, Q, Value, When
from django.utils import timezone

from assignment.reasons import Reason
from crowdveil.campaigns.models.base import ZERO, Counted, between, check, price
from crowdveil.campaigns.models.campaign import Campaign

LONGEST_SHOWN = 2000  # characters of one attribute that a phone is sent


class Site(models.Model):
    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="sites", db_index=False)
    key = models.CharField(max_length=200)  # the same key is the same site, in any import
    name = models.CharField(max_length=200, blank=True)
    lat = models.FloatField(validators=between(-90, 90))
    lon = models.FloatField(validators=between(-180, 180))
    instructions = models.TextField(blank=True, max_length=2000)
    # The other columns of its row in a file, as text by name. Empty cells have no entry.
    attributes = models.JSONField(default=dict, db_default={}, blank=True)
    # A worker reported that nothing can be done here. If `impossible`, its tasks are on hold.
    reported = models.BooleanField(default=False, db_default=False)
    impossible = models.BooleanField(default=False, db_default=False)
    impossible_note = models.TextField(blank=True, db_default="")
    corrected_at = models.DateTimeField(null=True, editable=False)  # its last renaming or move
    # Where it was before each move, oldest first: latitude, longitude, and until when in seconds.
    former_places = models.JSONField(null=True, editable=False)
    # What its printed sign says, if it has one. Only owners see it, and never a phone.
    code = models.CharField(max_length=9, blank=True, db_default="", editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["campaign", "key"], name="site_key_once"),
            check("site_on_earth", lat__range=(-90, 90), lon__range=(-180, 180)),
        ]

    def __str__(self) -> str:
        return self.name or self.key

    def asks_code(self, campaign: Campaign) -> bool:
        return campaign.ask_site_codes and bool(self.code)

    @property
    def moves(self) -> int:
        return len(self.former_places or ())

    def shown_attributes(self, campaign: Campaign) -> dict[str, str]:
        """Returns the attributes that the publisher lets workers see, in the publisher's order."""
        own = self.attributes
        return {
            name: own[name][:LONGEST_SHOWN] for name in campaign.shown_attributes if name in own
        }


class AttributeName(models.Model):
    """An attribute that sites of a campaign may have. Ids keep the order of the file's columns."""

    campaign = models.ForeignKey(
        Campaign, models.CASCADE, related_name="attribute_names", db_index=False
    )
    name = models.CharField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint("campaign", "name", name="attribute_name_once")]

    def __str__(self) -> str:
        return self.name


class Task(Counted):
    class State(models.TextChoices):
        OPEN = "open"
        OFFERED = "offered"
        ACCEPTED = "accepted"
        DONE = "done"
        WAITING = "waiting"
        MISSED = "missed"
        CANCELLED = "cancelled"

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="tasks")
    site = models.ForeignKey(Site, models.CASCADE, related_name="tasks")
    key = models.CharField(max_length=255)  # the same key is the same task, in any import
    published_at = models.DateTimeField(default=timezone.now)
    opens_at = models.DateTimeField()
    closes_at = models.DateTimeField()  # the latest start
    # If it was rescheduled, these span all the windows that it had before.
    former_opens_at = models.DateTimeField(null=True, editable=False)
    former_closes_at = models.DateTimeField(null=True, editable=False)
    duration_s = models.PositiveIntegerField(default=300, validators=between(0, 7 * 86400))
    reward = price(default=ZERO)
    value = price(null=True, blank=True)  # none: 1.5 × the reward
    priority = models.FloatField(default=1, validators=between(0.01, 100))  # scales the value
    skills = models.JSONField(default=list, blank=True)

    # One slot per reading wanted. A slot is free, held by an open offer, or filled by a reading.
    readings_wanted = models.PositiveIntegerField(default=1, validators=between(1, 1000))
    held = models.PositiveIntegerField(default=0, db_default=0, editable=False)
    accepted = models.PositiveIntegerField(default=0, db_default=0, editable=False)  # of `held`
    filled = models.PositiveIntegerField(default=0, db_default=0, editable=False)
    free_slots = models.GeneratedField(
        expression=F("readings_wanted") - F("held") - F("filled"),
        output_field=models.IntegerField(),
        db_persist=True,
    )

    cancelled = models.BooleanField(default=False, db_default=False, editable=False)
    waiting = models.BooleanField(default=False, db_default=False, editable=False)
    missed = models.BooleanField(default=False, db_default=False, editable=False)
    reason = models.PositiveSmallIntegerField(  # why the last round left a slot free
        choices=[(reason.value, reason.label) for reason in Reason],
        default=0,
        db_default=0,
        editable=False,
    )
    state = models.GeneratedField(
        expression=Case(
            When(filled__gte=F("readings_wanted"), then=Value(State.DONE)),
            When(cancelled=True, then=Value(State.CANCELLED)),
            When(accepted__gt=0, then=Value(State.ACCEPTED)),
            When(held__gt=0, then=Value(State.OFFERED)),
            When(missed=True, then=Value(State.MISSED)),
            When(waiting=True, then=Value(State.WAITING)),
            default=Value(State.OPEN),
        ),
        output_field=models.CharField(max_length=10, choices=State),
        db_persist=True,
    )

    counters = ("held", "accepted", "filled", "cancelled", "waiting", "missed", "reason")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["campaign", "key"], name="task_key_once"),
            check(
                "task_opens_before_it_closes",
                closes_at__gte=F("opens_at"),
                message="The window closes before it opens.",
            ),
            check("task_money_not_negative", Q(value=None) | Q(value__gte=0), reward__gte=0),
            check("task_priority_in_range", priority__range=(0.01, 100)),
            check("task_slots_in_range", readings_wanted__range=(1, 1000)),
            check("task_slots_held_once", readings_wanted__gte=F("held") + F("filled")),
            check("task_accepted_are_held", held__gte=F("accepted")),
        ]
        indexes = [models.Index(fields=["campaign", "missed", "closes_at"], name="task_by_close")]

    def __str__(self) -> str:
        return self.key


# The tasks that a round may offer.
OFFERABLE = Q(cancelled=False, waiting=False, missed=False, free_slots__gt=0)
