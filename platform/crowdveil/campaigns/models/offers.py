"""Offers: the only rows that link a worker to a task."""

from django.db import models
from django.db.models import Q

from crowdveil.campaigns.models.base import check, money
from crowdveil.campaigns.models.bookings import Booking
from crowdveil.campaigns.models.campaign import Campaign
from crowdveil.campaigns.models.readings import Reading
from crowdveil.campaigns.models.rounds import Round
from crowdveil.campaigns.models.tasks import Task
from crowdveil.campaigns.models.workers import CheckIn, Worker


class Offer(models.Model):
    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="offers", db_index=False)
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="offers", db_index=False)
    task = models.ForeignKey(Task, models.RESTRICT, related_name="offers")
    check_in = models.ForeignKey(CheckIn, models.SET_NULL, null=True, related_name="offers")
    booking = models.ForeignKey(  # none: it was made to be done straight away
        Booking, models.SET_NULL, null=True, related_name="offers", db_index=False
    )
    round = models.ForeignKey(Round, models.SET_NULL, null=True, related_name="+")
    reading = models.OneToOneField(Reading, models.SET_NULL, null=True, related_name="offer")

    state = models.CharField(max_length=10, default="offered")  # only offers/states.py changes it
    cause = models.CharField(max_length=20, blank=True)
    reward = money()  # fixed here: pay by true distance would give the position away
    km = models.FloatField(default=0)  # the leg as planned, from the noisy point or a site
    appointed = models.BooleanField(default=False)  # the leg starts at the noisy point
    self_started = models.BooleanField(default=False, db_default=False)  # its worker chose it

    offered_at = models.DateTimeField()
    set_off_at = models.DateTimeField()
    starts_at = models.DateTimeField()  # as planned
    opens_at = models.DateTimeField()  # the form opens no earlier
    start_by = models.DateTimeField()
    expires_at = models.DateTimeField()  # to answer by or, once accepted, to submit by
    accepted_at = models.DateTimeField(null=True, blank=True)
    ended_at = models.DateTimeField(null=True, blank=True)
    # A booked stop that expired keeps its reward this long, as its worker may only be offline.
    kept_until = models.DateTimeField(null=True, blank=True)

    # These belong to the reading or the report, but would mark its author if they outlived this.
    digest = models.CharField(max_length=64, blank=True, db_default="")  # tells retry from clash
    settled = models.BooleanField(default=False, db_default=False)  # paid out, or forfeited
    report_waiting = models.BooleanField(default=False, db_default=False)  # its site shows its note
    sent_back = models.BooleanField(default=False, db_default=False)  # its worker may try again

    # Not stored: how often its site had moved, by the list from which a phone began it offline.
    site_moves: int | None = None

    class Meta:
        constraints = [
            # A task's slots go to different workers, and one who let it go is not asked again.
            models.UniqueConstraint(
                fields=["worker", "task"],
                condition=~Q(state="cancelled") & Q(sent_back=False),
                name="offered_once",
            ),
            check("offer_reward_not_negative", reward__gte=0),
            check(
                "offer_ends_when_not_open",
                Q(state__in=["offered", "accepted"], ended_at=None)
                | (~Q(state__in=["offered", "accepted"]) & Q(ended_at__isnull=False)),
            ),
        ]
        indexes = [
            models.Index(fields=["worker", "ended_at"], name="offer_by_worker"),
            models.Index(fields=["campaign", "ended_at", "expires_at"], name="offer_by_campaign"),
            models.Index(
                fields=["booking"], condition=Q(booking__isnull=False), name="offer_by_booking"
            ),
            models.Index(
                fields=["campaign", "kept_until"],
                condition=Q(kept_until__isnull=False),
                name="offer_kept",
            ),
        ]

    def __str__(self) -> str:
        return f"Offer {self.pk}"
