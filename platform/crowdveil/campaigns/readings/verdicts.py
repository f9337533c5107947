"""What a publisher can decide about readings, by the name that the pages and the API give it."""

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

VERDICTS = {
    "approve": "approved",
    "reject": "rejected",
    "redo": "sent back",
    "undo": "put back for review",
    "pay": "paid for",
}


def pass_verdict(
    *, by: Membership, readings: QuerySet[Reading], verdict: str, note: str = ""
) -> int:
    require(by, Role.OWNER if verdict == "pay" else Role.REVIEWER)
    with locked(by.campaign):
        ids = audit.first_ids(readings.filter(campaign=by.campaign))
        if count := _apply(by, readings, verdict, note):
            done = "Undid the verdict on" if verdict == "undo" else VERDICTS[verdict].capitalize()
            audit.record(f"{done} {audit.counted('reading', count, ids)}.")
        return count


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
