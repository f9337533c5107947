"""How much of a campaign may be booked ahead, by one worker, by the new accounts and by all.

An outing holds its tasks for days, so these limits apply even while nobody else takes part. Each
allows at least one outing's worth. Once everybody's share is taken, a worker who holds less than an
outing can still book, so the rest goes only to many different people.
"""

from collections import Counter, defaultdict
from datetime import date, datetime, time, timedelta
from decimal import Decimal

from django.db.models import Count, F, Q, Sum

from crowdveil.campaigns.models import Campaign
from crowdveil.campaigns.offers.probation import KEPT, OUTING, PROVEN
from crowdveil.campaigns.offers.states import ABANDONED, OfferState

BOOKING_AHEAD = timedelta(days=14)
OWN_SHARE, NEWCOMERS_SHARE, EVERYBODYS_SHARE = Decimal("0.25"), Decimal("0.5"), Decimal("0.6")
NEWCOMERS, EVERYBODY = "newcomers", "everybody"


class Shares:
    """Counts what is booked, against the slots and the budget of the coming two weeks."""

    def __init__(self, campaign: Campaign) -> None:
        self._campaign, now = campaign, campaign.now()
        self._proven = set(campaign.workers.filter(PROVEN).values_list("pk", flat=True))
        self._slots: Counter[object] = Counter()  # by worker, by group, and newcomers' by day
        self._money: defaultdict[object, Decimal] = defaultdict(Decimal)
        self._wanted_on: dict[date, int] = {}
        booked = campaign.offers.filter(booking__isnull=False)
        held = booked.filter(Q(ended_at=None) | KEPT).values_list("worker", "check_in__starts_at")
        sums = held.annotate(slots=Count("pk", Q(ended_at=None)), money=Sum("reward"))
        for worker_id, starts_at, slots, money in sums:
            self.add(worker_id, starts_at, money, slots)
        self._wanted = self._wanted_between(now, now + BOOKING_AHEAD + timedelta(days=1))
        self._budget = campaign.spendable + self._money[EVERYBODY]
        missed = booked.filter(Q(state=OfferState.EXPIRED, reading=None, cause="") | ABANDONED)
        counts = missed.filter(ended_at__gte=now - BOOKING_AHEAD).values_list("worker")
        self._unreliable = {each for each, count in counts.annotate(Count("pk")) if count >= OUTING}

    def room(self, worker_id: int, starts_at: datetime) -> int:
        """Returns how many more stops the worker may book for a shift, if the budget allows."""
        own = 0 if worker_id in self._unreliable else OWN_SHARE * self._wanted
        others = self._slots[EVERYBODY] - self._slots[worker_id]
        own = min(own, EVERYBODYS_SHARE * self._wanted - others)
        limits: dict[object, Decimal | int] = {worker_id: own}
        if worker_id not in self._proven:
            day = self._day(starts_at)
            limits[NEWCOMERS] = NEWCOMERS_SHARE * self._wanted
            limits[day] = NEWCOMERS_SHARE * self._wanted_that_day(day)
        left = (max(int(limit), OUTING) - self._slots[key] for key, limit in limits.items())
        return max(min(left), 0)

    def admits(self, worker_id: int, starts_at: datetime, reward: Decimal) -> bool:
        others = self._money[EVERYBODY] - self._money[worker_id]
        own = min(OWN_SHARE * self._budget, EVERYBODYS_SHARE * self._budget - others)
        limits: dict[object, Decimal] = {worker_id: own}
        if worker_id not in self._proven:
            limits[NEWCOMERS] = NEWCOMERS_SHARE * self._budget
        return self.room(worker_id, starts_at) > 0 and all(
            self._slots[key] < OUTING or self._money[key] + reward <= limit
            for key, limit in limits.items()
        )

    def add(self, worker_id: int, starts_at: datetime, money: Decimal, slots: int = 1) -> None:
        joint = [] if worker_id in self._proven else [NEWCOMERS, self._day(starts_at)]
        for key in (worker_id, EVERYBODY, *joint):
            self._slots[key] += slots
            self._money[key] += money

    def _day(self, moment: datetime) -> date:
        return moment.astimezone(self._campaign.zone).date()

    def _wanted_that_day(self, day: date) -> int:
        if day not in self._wanted_on:
            begins = datetime.combine(day, time(), self._campaign.zone)
            self._wanted_on[day] = self._wanted_between(begins, begins + timedelta(days=1))
        return self._wanted_on[day]

    def _wanted_between(self, begins: datetime, ends: datetime) -> int:
        open_then = Q(closes_at__gte=begins, opens_at__lt=ends)
        tasks = self._campaign.tasks.filter(open_then, missed=False, cancelled=False, waiting=False)
        return tasks.aggregate(slots=Sum(F("readings_wanted") - F("filled"), default=0))["slots"]
