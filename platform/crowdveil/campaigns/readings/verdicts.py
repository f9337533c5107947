"""What a publisher can decide about readings, by the name that the pages and the API give it."""

from typing import NamedTuple

from django.db.models import QuerySet

from crowdveil.accounts import audit
from crowdveil.accounts.roles import Role
from crowdveil.campaigns.access import require
from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import Membership, Reading
from crowdveil.campaigns.readings.review import (
    approve_readings,
    pay_surplus,
    reject_readings,
    send_back_readings,
)
from crowdveil.campaigns.readings.undoing import undo_verdicts
from crowdveil.core.db.bulk import among

VERDICTS = {
    "approve": "approved",
    "reject": "rejected",
    "redo": "sent back",
    "undo": "put back for review",
    "pay": "paid for",
}


class Outcome(NamedTuple):
    changed: int
    only_paid: int  # approving found no slot for these, and paid what was promised


def pass_verdict(
    *, by: Membership, readings: QuerySet[Reading], verdict: str, note: str = ""
) -> Outcome:
    require(by, Role.OWNER if verdict == "pay" else Role.REVIEWER)
    with locked(by.campaign):
        readings = readings.filter(campaign=by.campaign)
        ids = audit.first_ids(readings)
        promised = readings.filter(state=Reading.State.SURPLUS, reserved=True)
        promised_ids = list(promised.values_list("pk", flat=True)) if verdict == "approve" else []
        count = _apply(by, readings, verdict, note)
        left_over = among(Reading.objects.filter(state=Reading.State.SURPLUS), promised_ids)
        only_paid = [pk for part in left_over for pk in part.values_list("pk", flat=True)]
        entries = []
        if count:
            done = "Undid the verdict on" if verdict == "undo" else VERDICTS[verdict].capitalize()
            entries.append(f"{done} {audit.counted('reading', count, ids)}.")
        if only_paid:
            paid = audit.counted("surplus reading", len(only_paid), only_paid)
            entries.append(f"Paid for {paid} as promised.")
        if entries:
            audit.record(" ".join(entries))
        return Outcome(count, len(only_paid))


def _apply(by: Membership, readings: QuerySet[Reading], verdict: str, note: str) -> int:
    if verdict == "approve":
        return approve_readings(campaign=by.campaign, readings=readings)
    if verdict == "reject":
        return reject_readings(campaign=by.campaign, readings=readings, note=note)
    if verdict == "redo":
        return send_back_readings(campaign=by.campaign, readings=readings, note=note)
    if verdict == "undo":
        return undo_verdicts(campaign=by.campaign, readings=readings)
    return pay_surplus(campaign=by.campaign, readings=readings)
