"""What a publisher can do to tasks, by the name that the pages and the API give it."""

from typing import Any

from django.db.models import QuerySet

from crowdveil.campaigns import lifecycle
from crowdveil.campaigns.models import Campaign, Task
from crowdveil.problems import Code, Problem

ACTIONS = {  # and the figure that each needs
    "reprice": "reward",
    "prioritise": "priority",
    "set_readings": "readings_wanted",
    "release": None,
    "cancel": None,
}


def change_tasks(*, campaign: Campaign, tasks: QuerySet[Task], action: str, **given: Any) -> int:
    if (needed := ACTIONS[action]) and given.get(needed) is None:
        raise Problem(Code.INVALID, f"Give the new {needed.replace('_', ' ')}.", field=needed)
    match action:
        case "reprice":
            return lifecycle.reprice_tasks(
                campaign=campaign, tasks=tasks, reward=given["reward"], value=given.get("value")
            )
        case "prioritise":
            return lifecycle.prioritise_tasks(
                campaign=campaign, tasks=tasks, priority=given["priority"]
            )
        case "set_readings":
            return lifecycle.set_readings_wanted(
                campaign=campaign, tasks=tasks, wanted=given["readings_wanted"]
            )
        case "release":
            return lifecycle.release_tasks(campaign=campaign, tasks=tasks)
    return lifecycle.cancel_tasks(campaign=campaign, tasks=tasks)
