"""How far a campaign has come, counted in one query."""

from collections import Counter
from dataclasses import dataclass, field

from django.db.models import Count, Sum

from crowdveil.campaigns.models import Campaign, Task


@dataclass
class Progress:
    tasks: Counter[str] = field(default_factory=Counter)  # by state
    reasons: Counter[int] = field(default_factory=Counter)  # of the open tasks
    readings_wanted: int = 0
    readings_in: int = 0

    @property
    def coverage(self) -> float:
        return self.readings_in / self.readings_wanted if self.readings_wanted else 0.0


def progress_of(campaign: Campaign) -> Progress:
    progress = Progress()
    groups = campaign.tasks.values_list("state", "reason").annotate(
        tasks=Count("*"), wanted=Sum("readings_wanted"), got=Sum("filled")
    )
    for state, reason, tasks, wanted, filled in groups:
        progress.tasks[state] += tasks
        progress.readings_in += filled
        progress.readings_wanted += filled if state == Task.State.CANCELLED else wanted
        if state == Task.State.OPEN:
            progress.reasons[reason] += tasks
    return progress
