"""Approving, rejecting and paying for readings.

`readings` is any selection. Each service returns how many of them it changed.

A reading's row is written in the same way whether its author is still there, has left or is
blocked. Any difference would mark one author's readings for ever.
"""

from collections import defaultdict
from datetime import datetime
from decimal import Decimal
from typing import Any

from django.db.models import F, Max, Q, QuerySet

from crowdveil.campaigns.counters import affords, move_money, move_slots
from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import Campaign, Notice, Reading
from crowdveil.campaigns.models.base import ZERO
from crowdveil.campaigns.notices import tell
from crowdveil.campaigns.offers.states import follow_review
from crowdveil.campaigns.outlets import note_verdict
from crowdveil.campaigns.readings.slots import fill_slots
from crowdveil.campaigns.schedule import bring_forward
from crowdveil.core.currencies import written
from crowdveil.core.db.bulk import among, update_among
from crowdveil.core.problems import Code, Problem

State, Before = Reading.State, Reading.Before
AWAITING_REVIEW = Q(state=State.SUBMITTED) | Q(state=State.SURPLUS, reserved=True)
NO_SLOT = "The task has no slot free for this reading, or has been taken up again since."
PURGED = "After the purge a reading has no known author to be sent back to. Reject it instead."


def approve_readings(*, campaign: Campaign, readings: QuerySet[Reading]) -> int:
    """Approves readings. A rejected or surplus one needs its task to have a slot free for it.

    A rejected one takes its slot back from an offer that nobody has accepted yet.
    A surplus one whose reward is reserved, since its stop was booked, is paid even with none.
    It then stays surplus, and is not counted.
    """
    with locked(campaign) as current:
        chosen = rows_of(current, readings.exclude(state=State.APPROVED))
        returning = fill_slots(current, [row for row in chosen if row.state != State.SUBMITTED])
        rows = [row for row in chosen if row.state == State.SUBMITTED] + returning
        promised = list({row for row in chosen if row.reserved}.difference(rows))
        if chosen and not rows and not promised:
            raise Problem(Code.CONFLICT, NO_SLOT)
        _credit(current, rows + promised)
        return mark(current, rows, State.APPROVED)


def reject_readings(*, campaign: Campaign, readings: QuerySet[Reading], note: str = "") -> int:
    """Reopens each slot. A reward that was already credited stays with the worker."""
    with locked(campaign) as current:
        rows = rows_of(current, readings.exclude(state=State.REJECTED))
        _reopen_slots(current, rows)
        _tell_authors(current, rows, Notice.Kind.REJECTED)
        return mark(current, rows, State.REJECTED, note=note[:500])


def send_back_readings(*, campaign: Campaign, readings: QuerySet[Reading], note: str) -> int:
    """Rejects readings, and lets their authors do the tasks again.

    The slot is open to everyone, and the new reading has no link to the old. To hold it for the
    author would show the reviewer that both readings have the same one.
    """
    if not note.strip():
        raise Problem(Code.INVALID, "Say what should be done differently.", field="note")
    with locked(campaign) as current:
        chosen = readings.filter(campaign=current, sent_back=False)
        rows = rows_of(current, chosen.filter(received_at__gte=current.retention_cutoff()))
        if not rows and chosen.exists():
            raise Problem(Code.CONFLICT, PURGED)
        _reopen_slots(current, rows)
        _tell_authors(current, rows, Notice.Kind.REDO)
        return mark(current, rows, State.REJECTED, note=note[:500], sent_back=True)


def pay_surplus(*, campaign: Campaign, readings: QuerySet[Reading]) -> int:
    with locked(campaign) as current:
        return _credit(current, rows_of(current, readings.filter(state=State.SURPLUS)))


def pay_unreviewed(*, campaign: Campaign, before: datetime) -> int:
    """Pays for readings that are about to lose the link to their author, unless that is blocked."""
    with locked(campaign) as current:
        overdue = current.readings.filter(AWAITING_REVIEW, received_at__lt=before)
        overdue = overdue.filter(credited=False, reward__gt=0)
        current.offers.filter(reading__in=overdue, worker__blocked=True).update(settled=True)
        return _credit(current, rows_of(current, overdue))


def pay_awaiting_review(*, campaign: Campaign, readings: QuerySet[Reading]) -> int:
    with locked(campaign) as current:
        return _credit(current, rows_of(current, readings.filter(AWAITING_REVIEW)))


def rows_of(campaign: Campaign, readings: QuerySet[Reading]) -> list[Any]:
    """Reads what a verdict needs of each reading.

    `forfeited` is None for a reading whose author has left or was purged.
    """
    linked = readings.filter(campaign=campaign).annotate(forfeited=F("offer__settled"))
    fields = ["id", "task_id", "state", "reward", "reserved", "credited", "received_at"]
    fields += ["unasked", "sent_back", "before_review"]
    return sorted(set(linked.values_list(*fields, "forfeited", named=True)))


def _reopen_slots(campaign: Campaign, rows: list[Any]) -> None:
    _unreserve(campaign, rows)
    filling = (State.SUBMITTED, State.APPROVED)
    move_slots((row.task_id for row in rows if row.state in filling), filled=-1)
    bring_forward(campaign.pk)


def _unreserve(campaign: Campaign, rows: list[Any]) -> None:
    rows = [row for row in rows if row.reserved]
    update_among(Reading.objects.all(), (row.id for row in rows), reserved=False)
    move_money(campaign, reserved=-sum((row.reward for row in rows), ZERO))


def _credit(campaign: Campaign, rows: list[Any]) -> int:
    """Makes the rewards owed. Those whose author gave them up go back to the budget instead."""
    _unreserve(campaign, rows)
    cutoff = campaign.retention_cutoff()
    rows = [
        row
        for row in rows
        if row.reward and not row.credited
        if row.state == State.SUBMITTED or row.forfeited is not None or row.received_at >= cutoff
    ]
    amount = sum((row.reward for row in rows if row.forfeited is False), ZERO)
    require_budget(campaign, amount)
    move_money(campaign, spent=amount)
    credit = {"credited": True, "credited_after": last_payout(campaign) if rows else 0}
    return update_among(Reading.objects.all(), (row.id for row in rows), **credit)


def require_budget(campaign: Campaign, amount: Decimal) -> None:
    if not affords(campaign, amount):
        left = written(campaign.spendable, campaign.currency)
        raise Problem(Code.OVER_BUDGET, f"This costs {amount}, and the budget has {left} left.")


def last_payout(campaign: Campaign) -> int:
    return campaign.payouts.aggregate(last=Max("pk", default=0))["last"]


def mark(
    campaign: Campaign, rows: list[Any], state: str, *, note: str = "", sent_back: bool = False
) -> int:
    """Gives readings a new state. Their slots and money have been seen to."""
    ids = [row.id for row in rows]
    follow_review(ids, state, sent_back=sent_back)
    _note_surplus([row for row in rows if row.state == State.SURPLUS])
    reviewed_at = campaign.now() if state in (State.APPROVED, State.REJECTED) else None
    changes = {"reviewed_at": reviewed_at, "review_note": note, "sent_back": sent_back}
    marked = update_among(Reading.objects.all(), ids, state=state, **changes)
    note_verdict(campaign, ids, state)
    return marked


def _note_surplus(rows: list[Any]) -> None:
    """Records how they stood before their verdict, for an undo to go back to."""
    alike = defaultdict(list)
    for row in rows:
        unpaid = Before.PROMISED if row.reserved else Before.SURPLUS
        alike[Before.PAID if row.credited else unpaid].append(row.id)
    for before, ids in alike.items():
        update_among(Reading.objects.all(), ids, before_review=before)


def _tell_authors(campaign: Campaign, rows: list[Any], kind: Notice.Kind) -> None:
    subscribed = campaign.offers.filter(worker__subscription__isnull=False)
    parts = among(subscribed, (row.id for row in rows), "reading")
    tell((pk for offers in parts for pk in offers.values_list("worker", flat=True)), kind)
