"""What becomes of a booking, and of the rest of its outing, when stops end with no reading.

`states.end_offers` calls these with the campaign locked.
"""

from itertools import groupby

from django.db.models import Exists, OuterRef, Q

from assignment.geo import distance_km
from crowdveil.campaigns.models import Booking, Campaign, CampaignMap, Notice, Offer
from crowdveil.campaigns.notices import tell
from crowdveil.core.db.bulk import among
from crowdveil.core.db.sql import update_each

State = Booking.State
# A stop that its worker may still do: it is open, or its reward is kept for them.
PENDING = Q(ended_at=None) | Q(kept_until__isnull=False)
LEG = ("appointed", "set_off_at", "opens_at", "km")  # the fields that change with the stop before
PLACES = ("task__site__lat", "task__site__lon", "check_in__lat_e3", "check_in__lon_e3")


def has_stops(*conditions: Q) -> Exists:
    return Exists(Offer.objects.filter(*conditions, booking=OuterRef("pk")))


def close_gaps(campaign: Campaign, booking_ids: set[int], leaving: set[int]) -> None:
    """Joins each outing up around the stops that are about to leave it. No start moves.

    If its first stop goes, the next one's planned start becomes its appointed time.
    """
    stops = Offer.objects.filter(ended_at=None)
    going_on = {
        booking_id
        for part in among(stops, booking_ids, "booking")
        for pk, booking_id in part.values_list("pk", "booking")
        if pk not in leaving
    }
    stops = stops.select_related("task__site", "check_in").only(
        *LEG, *PLACES, "booking", "starts_at"
    )
    # The web process has no table of streets, and a straight line might cross a river. So on a map
    # a joined leg keeps the length of the way past the dropped stops, which is a real one.
    detour = None if CampaignMap.objects.filter(campaign=campaign).exists() else campaign.detour
    for part in among(stops.order_by("booking", "starts_at", "pk"), going_on, "booking"):
        changed: list[Offer] = []
        for _, outing in groupby(part, lambda stop: stop.booking_id):
            changed += _joined_up(list(outing), leaving, detour)
        update_each(changed, LEG)


def _joined_up(outing: list[Offer], leaving: set[int], detour: float | None) -> list[Offer]:
    staying: list[Offer] = []
    skipped: list[Offer] = []
    for stop in outing:
        if stop.pk in leaving:
            skipped.append(stop)
            continue
        if skipped:
            stop.km += sum(each.km for each in skipped)
            stop.set_off_at, stop.appointed = skipped[0].set_off_at, skipped[0].appointed
            straight = _straight_km(staying[-1] if staying else None, stop)
            if detour and straight is not None:
                stop.km = min(stop.km, detour * straight)
        if stop.appointed:
            stop.opens_at = stop.starts_at
        elif staying:
            stop.opens_at = max(stop.opens_at, staying[-1].opens_at)
        staying.append(stop)
        skipped = []
    return staying


def _straight_km(before: Offer | None, stop: Offer) -> float | None:
    site, shift = stop.task.site, stop.check_in
    if before:
        return float(distance_km(before.task.site.lat, before.task.site.lon, site.lat, site.lon))
    if stop.appointed and shift and shift.lat_e3 is not None and shift.lon_e3 is not None:
        return float(distance_km(shift.lat_e3 / 1000, shift.lon_e3 / 1000, site.lat, site.lon))
    return None


def follow_emptied(campaign: Campaign, booking_ids: set[int], state: str, cause: str) -> None:
    """Gives `state` to those bookings that have no stop left, unless their outing was begun."""
    now, standing = (
        campaign.now(),
        Booking.objects.filter(state__in=[State.OFFERED, State.ACCEPTED]),
    )
    ended = {"answer_by": None, "remind_at": None}
    for emptied in among(standing.exclude(has_stops(PENDING)), booking_ids):
        begun = has_stops(Q(reading__isnull=False) | Q(cause="impossible"))
        emptied.filter(begun).update(state=State.FINISHED, **ended)
        if state == State.PLANNING:
            unanswered = emptied.filter(state=State.OFFERED)
            tell(unanswered.values_list("worker", flat=True), Notice.Kind.CHANGED)
        plan_at = now if state == State.PLANNING else None
        emptied.update(state=state, cause=cause, plan_at=plan_at, **ended)
