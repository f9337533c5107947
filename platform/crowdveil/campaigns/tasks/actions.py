"""What a publisher can do to tasks, by the name that the pages and the API give it."""

from typing import Any

from django.db.models import QuerySet
from django.template.defaultfilters import pluralize

from crowdveil.accounts import audit
from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import Campaign, Task
from crowdveil.campaigns.tasks import changes, rescheduling
from crowdveil.core.problems import Code, Problem

ACTIONS = {  # and the figure that each needs
    "reprice": "reward",
    "prioritise": "priority",
    "set_readings": "readings_wanted",
    "reschedule": "closes_at",
    "postpone": "days",
    "release": None,
    "cancel": None,
    "delete": None,
}
DONE = {
    "reprice": "repriced",
    "prioritise": "given the new priority",
    "set_readings": "changed",
    "reschedule": "rescheduled",
    "postpone": "rescheduled",
    "release": "released",
    "cancel": "cancelled",
    "delete": "deleted",
}


def change_tasks(*, campaign: Campaign, tasks: QuerySet[Task], action: str, **given: Any) -> int:
    for name in ("opens_at", "closes_at") if action == "reschedule" else [ACTIONS[action]]:
        if name and given.get(name) is None:
            raise Problem(Code.INVALID, f"Give the new {name.replace('_', ' ')}.", field=name)
    with locked(campaign):
        ids = audit.first_ids(tasks.filter(campaign=campaign))
        if count := _apply(campaign, tasks, action, given):
            audit.record(_worded(action, audit.counted("task", count, ids), given))
        return count


def _worded(action: str, some: str, given: dict[str, Any]) -> str:
    if action == "reschedule":
        opens, closes = (given[end].isoformat(" ", "minutes") for end in ("opens_at", "closes_at"))
        return f"Rescheduled {some}, from {opens} until {closes}."
    if action == "postpone":
        return f"Rescheduled {some} by {given['days']:+} day{pluralize(abs(given['days']))}."
    if needed := ACTIONS[action]:
        return f"Set {needed} to {given[needed]} for {some}."
    return f"{DONE[action].capitalize()} {some}."


def _apply(campaign: Campaign, tasks: QuerySet[Task], action: str, given: dict[str, Any]) -> int:
    match action:
        case "reprice":
            return changes.reprice_tasks(
                campaign=campaign, tasks=tasks, reward=given["reward"], value=given.get("value")
            )
        case "prioritise":
            return changes.prioritise_tasks(
                campaign=campaign, tasks=tasks, priority=given["priority"]
            )
        case "set_readings":
            return changes.set_readings_wanted(
                campaign=campaign, tasks=tasks, wanted=given["readings_wanted"]
            )
        case "reschedule":
            window = {end: given[end] for end in ("opens_at", "closes_at")}
            return rescheduling.reschedule_tasks(campaign=campaign, tasks=tasks, **window)
        case "postpone":
            return rescheduling.postpone_tasks(campaign=campaign, tasks=tasks, days=given["days"])
        case "release":
            return changes.release_tasks(campaign=campaign, tasks=tasks)
        case "cancel":
            return changes.cancel_tasks(campaign=campaign, tasks=tasks)
        case "delete":
            return _delete(campaign, tasks)
    raise ValueError(f"no action named {action}")


def _delete(campaign: Campaign, tasks: QuerySet[Task]) -> int:
    """Undoes a wrong import without trace, while no worker can have seen it."""
    with locked(campaign) as current:
        if current.state != Campaign.State.DRAFT:
            raise Problem(
                Code.CONFLICT, "Only a draft's tasks can be deleted. Cancel them instead."
            )
        count, _ = tasks.filter(campaign=campaign).only("pk").delete()
        campaign.sites.filter(tasks=None).only("pk").delete()
        return count
