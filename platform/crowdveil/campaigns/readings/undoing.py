"""Takes verdicts back, so that readings wait for review as they did when they arrived.

Whether that is possible depends on the reading, its task and the campaign's payouts, and never on
what has become of its author.
"""

from typing import Any

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce
from django.db.models.lookups import GreaterThanOrEqual

from crowdveil.campaigns.counters import move_money, move_slots
from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import Campaign, Reading
from crowdveil.campaigns.models.base import ZERO
from crowdveil.campaigns.readings.review import last_payout, mark, require_budget, rows_of
from crowdveil.campaigns.readings.slots import call_off_redos, fill_slots
from crowdveil.campaigns.schedule import bring_forward
from crowdveil.core.db.bulk import update_among
from crowdveil.core.problems import Code, Problem

State, Before = Reading.State, Reading.Before
JUDGED = (State.APPROVED, State.REJECTED)
TOO_LATE = (
    "A verdict cannot be undone once a payout has been made since its approval, once its task has "
    "been taken up again or cancelled, or after the purge."
)


def undoable(campaign: Campaign) -> Q:
    """Selects the verdicts that are neither settled nor past the purge."""
    unsettled = GreaterThanOrEqual(Coalesce("credited_after", 0), last_payout(campaign))
    recent = Q(state__in=JUDGED, received_at__gte=campaign.retention_cutoff())
    return recent & (Q(credited=False) | Q(before_review=Before.PAID) | Q(unsettled))


def undo_verdicts(*, campaign: Campaign, readings: QuerySet[Reading]) -> int:
    with locked(campaign) as current:
        chosen = rows_of(current, readings.filter(undoable(current)))
        ordinary = [row for row in chosen if not _was_surplus(row)]
        submitted = [row for row in ordinary if row.state == State.APPROVED]
        submitted += fill_slots(current, [row for row in ordinary if row.state == State.REJECTED])
        surplus = call_off_redos(current, [row for row in chosen if _was_surplus(row)])
        if (
            not (submitted or surplus)
            and readings.filter(campaign=current, state__in=JUDGED).exists()
        ):
            raise Problem(Code.CONFLICT, TOO_LATE)
        if freed := [row.task_id for row in surplus if row.state == State.APPROVED]:
            move_slots(freed, filled=-1)
            bring_forward(campaign.pk)
        promised = [row for row in surplus if row.before_review == Before.PROMISED]
        _reserve_again(current, submitted + surplus, submitted + promised)
        return mark(current, submitted, State.SUBMITTED) + mark(current, surplus, State.SURPLUS)


def _was_surplus(row: Any) -> bool:
    """Version 0.1.0 kept no record of it, but an unasked reading always was."""
    return bool(row.before_review or row.unasked)


def _reserve_again(campaign: Campaign, undone: list[Any], held: list[Any]) -> None:
    """Takes back what the verdicts credited, and has the budget hold the rewards of `held`.

    An author who has left keeps what they had earned by then, and is not paid for it again.
    """
    credited = [row for row in undone if row.credited and row.before_review != Before.PAID]
    returned = sum((row.reward for row in credited if row.forfeited is False), ZERO)
    reserved = sum((row.reward for row in held), ZERO)
    require_budget(campaign, reserved - returned)
    move_money(campaign, reserved=reserved, spent=-returned)
    update_among(Reading.objects.all(), (row.id for row in credited), credited=False)
    update_among(Reading.objects.all(), (row.id for row in held if row.reward), reserved=True)
