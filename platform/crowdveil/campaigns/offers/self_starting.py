"""Offers that a worker makes for themselves, by choosing a task from the list of open sites.

No round is involved, so every limit that a round would keep is checked here. The caller must have
the campaign locked.
"""

from datetime import datetime, timedelta
from itertools import takewhile
from typing import Any

from django.db.models import Q
from django.db.models.functions import Greatest

from assignment.geo import distance_km
from crowdveil.campaigns.counters import affords
from crowdveil.campaigns.models import Campaign, CheckIn, Offer, Reading, Task, Worker
from crowdveil.campaigns.models.base import ZERO
from crowdveil.campaigns.offers.outdated import in_former_window, in_window
from crowdveil.campaigns.offers.plausibility import (
    CLOCK_SKEW,
    LEAST_WORK_SHARE,
    LOOK_BACK,
    SPEEDS,
    plausible_speed,
)
from crowdveil.campaigns.offers.probation import HOLDING, OUTING, admits_another, on_probation
from crowdveil.campaigns.offers.responding import require_account
from crowdveil.campaigns.offers.states import (
    Cause,
    OfferState,
    accept_offer,
    give_back,
    open_offers,
    undertaken,
)
from crowdveil.core.problems import Code, Problem

TIME_TO_BEGIN = timedelta(minutes=10)  # one who is at the site has no trip to allow for
LISTED_AHEAD = timedelta(hours=24)  # so that a list fetched at home serves for a day with no signal
LONGEST_OFFLINE = timedelta(days=7)
# Offline readings date themselves, so the time that travel takes cannot limit how many come in.
OFFLINE_A_DAY = 40


def require_listed_sites(campaign: Campaign) -> None:
    if not campaign.site_starts:
        raise Problem(Code.SITES_PRIVATE)


def listed_task(campaign: Campaign, worker: Worker, task_id: int) -> Task:
    """Finds a task that a list of open sites may have shown.

    A phone that is offline can hold a list from before the publisher hid the sites. Any other task
    of a private campaign stays unknown, since its offer would tell the worker where it is.
    """
    tasks = campaign.tasks.select_related("site").exclude(campaign__state=Campaign.State.DRAFT)
    hidden_at = campaign.sites_hidden_at
    if not campaign.site_starts and hidden_at and _may_hold_a_list(campaign, worker, hidden_at):
        soon = hidden_at + LISTED_AHEAD
        listed = Q(opens_at__lte=soon) | Q(former_opens_at__lte=soon)
        tasks = tasks.filter(listed, published_at__lte=hidden_at)
    else:
        require_listed_sites(campaign)
    if (task := tasks.filter(pk=task_id).first()) is None:
        raise Problem(Code.NOT_FOUND, "There is no such task.", field="task")
    return task


def _may_hold_a_list(campaign: Campaign, worker: Worker, hidden_at: datetime) -> bool:
    joined_since = worker.joined_on is not None and worker.joined_on > hidden_at.date()
    return campaign.now() <= hidden_at + LONGEST_OFFLINE and not joined_since


def start_task(campaign: Campaign, worker: Worker, task: Task, mode: str) -> Offer:
    """Gives the worker an accepted offer of the task, whose form is open at once."""
    now = campaign.now()
    if (held := _undertaken_by(worker, task, now)) and held.ended_at is None:
        return held
    _require_open(campaign, worker, task, now)
    if (possible := could_be_at(worker, task, mode, now)) > now + CLOCK_SKEW:
        minutes = 1 + (possible - now) // timedelta(minutes=1)
        cause = f"That is too soon after your last reading. Try again in {minutes} minutes."
        raise Problem(Code.TOO_EARLY, cause)

    mine = worker.offers.filter(booking=None)
    give_back(campaign, mine.filter(self_started=True), OfferState.CANCELLED, Cause.SHIFT_CHANGED)
    unanswered = mine.filter(state=OfferState.OFFERED)
    give_back(campaign, unanswered, OfferState.CANCELLED, Cause.SHIFT_CHANGED)
    supersede(campaign, worker, task)
    task.refresh_from_db(fields=["free_slots"])
    offer = _offer(campaign, worker, task, mode, now)
    offer.starts_at = offer.opens_at = possible  # or the skew would be granted again at each start
    if not task.free_slots:
        raise Problem(Code.SLOT_TAKEN, "Someone else has taken this one. Choose another site.")
    if not affords(campaign, offer.reward):
        raise Problem(Code.OVER_BUDGET, "The campaign's budget has run out.")
    if not admits_another(campaign, offer, offer.reward):
        cause = "New accounts can take no more until the organisers have reviewed some readings."
        raise Problem(Code.LIMIT_REACHED, cause)
    _save_check_in(offer)
    open_offers(campaign, [offer])
    accept_offer(offer, now)
    return offer


def offer_for_reading(
    campaign: Campaign, worker: Worker, task_id: int, mode: str, taken_at: datetime | None
) -> Offer:
    """Finds the offer that a reading of a chosen task answers, or makes one that is not yet saved.

    A new one has already ended, so its reading takes a slot as any late one does. It counts as
    accepted only if the worker could have started the task at that time.
    """
    require_account(worker)
    task, now = listed_task(campaign, worker, task_id), campaign.now()
    taken_at = min(taken_at or now, now)
    if held := _undertaken_by(worker, task, taken_at):
        return held
    offer = _offer(campaign, worker, task, mode, max(taken_at, min(task.published_at, now)))
    offer.state, offer.ended_at = OfferState.EXPIRED, now
    if _was_open(campaign, worker, task, taken_at) and _within_limits(worker, now):
        offer.accepted_at = offer.opens_at
    return offer


def record_offer(campaign: Campaign, offer: Offer) -> None:
    """Saves one that `offer_for_reading` made."""
    supersede(campaign, offer.worker, offer.task)
    offer.task.refresh_from_db(fields=["free_slots"])
    _save_check_in(offer)
    offer.save()


def could_be_at(worker: Worker, task: Task, mode: str, when: datetime) -> datetime:
    """Returns `when` if a visit to the task then fits among the worker's readings.

    If not, it returns a later time: the soonest at which no reading is in the way. A reading
    that was made offline can fall between others, so later ones count too.
    """
    near = (when - LOOK_BACK, when + LOOK_BACK)
    readings = worker.offers.filter(reading__unasked=False, reading__taken_at__range=near)
    visits = readings.annotate(at=Greatest("opens_at", "reading__taken_at")).order_by("at")
    fields = ("task__site__lat", "task__site__lon", "task__duration_s", "reading__worker_class")
    possible = when
    for at, lat, lon, duration_s, other_mode in visits.values_list("at", *fields):
        speed = max(SPEEDS[mode].highest, SPEEDS[other_mode or mode].highest)
        trip = 3600 * float(distance_km(lat, lon, task.site.lat, task.site.lon)) / speed
        work = LEAST_WORK_SHARE * min(duration_s, task.duration_s)
        if abs(possible - at) < (apart := timedelta(seconds=trip + work)):
            possible = at + apart
    return possible


def _undertaken_by(worker: Worker, task: Task, when: datetime) -> Offer | None:
    """Finds the worker's last accepted offer of the task, if its form was open by then."""
    offers = list(worker.offers.filter(task=task).select_related("check_in").order_by("-pk"))
    offers = list(takewhile(lambda offer: not offer.sent_back, offers))
    if any(offer.reading_id for offer in offers):
        raise Problem(Code.ALREADY_SUBMITTED, "You have already done this task.", field="task")
    if offers and undertaken(last := offers[0]) and last.opens_at <= when + CLOCK_SKEW:
        last.task = task
        return last
    return None


def _require_open(campaign: Campaign, worker: Worker, task: Task, now: datetime) -> None:
    if campaign.state == Campaign.State.CLOSED:
        raise Problem(Code.CAMPAIGN_CLOSED)
    if not _has_skills(worker, task):
        raise Problem(Code.NEEDS_SKILL)
    causes = {
        "The campaign is paused.": campaign.state != Campaign.State.LIVE,
        "The organisers have cancelled this task.": task.cancelled,
        "This site is on hold, as someone could not do the task there.": task.site.impossible,
        "This task is not open yet.": now + CLOCK_SKEW < task.opens_at,
        "The time for this task has passed.": now > task.closes_at,
        "The organisers have passed this task to others.": _was_released(worker, task),
    }
    for cause, applies in causes.items():
        if applies:
            raise Problem(Code.TASK_CLOSED, cause)


def _was_open(campaign: Campaign, worker: Worker, task: Task, taken_at: datetime) -> bool:
    first_chance = max(task.published_at, campaign.now() - LONGEST_OFFLINE)
    return (
        # Its date is the phone's word, so a pause or a hold that it claims to precede still counts.
        campaign.state == Campaign.State.LIVE
        and not task.site.impossible
        and first_chance - CLOCK_SKEW <= taken_at
        and (in_window(task, taken_at) or in_former_window(task, taken_at))
        and _has_skills(worker, task)
        and not _was_released(worker, task)
    )


def _within_limits(worker: Worker, now: datetime) -> bool:
    """Limits offline readings, counting those that found no slot, as they too enter the results."""
    offline = worker.offers.filter(self_started=True, reading__late=True, reading__unasked=False)
    if offline.filter(ended_at__gt=now - timedelta(hours=24)).count() >= OFFLINE_A_DAY:
        return False
    surplus = offline.filter(reading__state=Reading.State.SURPLUS, reading__credited=False)
    holding = worker.offers.filter(HOLDING).exclude(state=OfferState.OFFERED)
    return not on_probation(worker) or surplus.count() + holding.count() < OUTING


def _has_skills(worker: Worker, task: Task) -> bool:
    def names(skills: list[Any]) -> set[str]:
        return {str(name).strip().casefold() for name in skills}

    return names(task.skills) <= names(worker.skills)


def _was_released(worker: Worker, task: Task) -> bool:
    return worker.offers.filter(task=task, cause=Cause.RELEASED).exists()


def supersede(campaign: Campaign, worker: Worker, task: Task) -> None:
    """Cancels the worker's earlier offers of the task, even one that they declined or let lapse."""
    earlier = worker.offers.filter(task=task, sent_back=False).exclude(state=OfferState.CANCELLED)
    give_back(campaign, earlier, OfferState.CANCELLED, Cause.STARTED_THERE)
    earlier.update(state=OfferState.CANCELLED)


def _offer(campaign: Campaign, worker: Worker, task: Task, mode: str, at: datetime) -> Offer:
    """Makes an offer, with a check-in of no length that says how its worker travels."""
    check_in = CheckIn(
        worker=worker,
        way=CheckIn.Way.SITE,
        site=task.site,
        privacy=campaign.least_privacy,
        mode=mode,
        speed_kmh=plausible_speed(mode, None),
        starts_at=at,
        ends_at=at,
    )
    times = dict.fromkeys(("offered_at", "set_off_at", "starts_at", "opens_at", "expires_at"), at)
    return Offer(
        campaign=campaign,
        worker=worker,
        task=task,
        check_in=check_in,
        self_started=True,
        reward=task.reward if campaign.paid else ZERO,
        start_by=at + TIME_TO_BEGIN,
        **times,
    )


def _save_check_in(offer: Offer) -> None:
    if offer.check_in:
        offer.check_in.save()
