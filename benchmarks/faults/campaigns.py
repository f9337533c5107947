"""The campaigns that are played, written straight into the database."""

from decimal import Decimal

import numpy as np
from django.contrib.auth.models import User
from django.utils import timezone

from benchmarks import crowds
from benchmarks.faults import cheats
from crowdveil.campaigns.models import Campaign, Lease, Task

CAMPAIGNS, PHONES_EACH, TASKS_EACH, READINGS_EACH = 12, 3, 60, 2
TASK_SECONDS = 60
REWARD, SMALL_BUDGET = Decimal(4), Decimal(42)

# These go by the campaign's number. The even ones approve readings automatically.
SMALL_BUDGETS = (0, 3, 6, 9)
CHEATS = {
    1: cheats.Speeder,
    2: cheats.Speeder,
    4: cheats.NonAcceptor,
    5: cheats.FalseReporter,
    7: cheats.Hoarder,
    8: cheats.Sybil,
}


def busy_campaign(rng: np.random.Generator, number: int) -> Campaign:
    """With a large budget, one task in ten has a reward of its own, which payouts carry over."""
    small = number in SMALL_BUDGETS
    campaign = crowds.open_campaign(
        clock=timezone.now(),
        round_seconds=10,
        budget=SMALL_BUDGET if small else Decimal(1000),
        auto_approve=number % 2 == 0,
        check_photos=False,  # every phone sends the same one
    )
    campaign.memberships.create(user=User.objects.get(), role="owner")
    work = {"duration_s": TASK_SECONDS, "readings_wanted": READINGS_EACH}
    tasks = crowds.add_tasks(campaign, rng, TASKS_EACH, km=0.5, **work)
    usual = tasks if small else tasks[TASKS_EACH // 10 :]
    Task.objects.filter(pk__in=[task.pk for task in usual]).update(reward=REWARD)
    return campaign


def broken_campaign(rng: np.random.Generator) -> Campaign:
    """Every round fails, since the plan that it starts from is corrupt."""
    campaign = crowds.open_campaign(clock=timezone.now(), round_seconds=10)
    crowds.add_tasks(campaign, rng, 5, km=1)
    crowds.add_workers(campaign, rng, 1, km=1)
    Lease.objects.filter(pk=campaign.pk).update(plan=b"corrupt")
    return campaign
