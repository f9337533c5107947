"""Works out which sites and tasks some rows would add to a campaign. Stores nothing.

Keys make adding safe to repeat: a task's is its site's, its window and its skills.
"""

import hashlib
import math
import time
from dataclasses import dataclass, field, replace
from decimal import ROUND_HALF_UP, Decimal
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from assignment.pools import Floats
from crowdveil.campaigns.models import Campaign, Task
from crowdveil.campaigns.skills import admit_skills
from crowdveil.core.currencies import why_unpayable
from crowdveil.core.problems import Code, Problem
from crowdveil.imports.sites import SitePlan, plan_sites, with_keys
from crowdveil.imports.terms import Span, TaskDefaults, Window
from crowdveil.pointfiles.tasks import TaskRows
from crowdveil.pointfiles.windows import Hours

MAX_TASKS = 1_000_000  # at a time
UNPAYABLE = "the reward cannot be paid"


class NewTask(NamedTuple):
    row: int
    opens: float
    closes: float


@dataclass
class ImportPlan:
    rows: TaskRows
    terms: TaskDefaults
    sites: SitePlan = field(default_factory=SitePlan)
    new_tasks: dict[str, NewTask] = field(default_factory=dict)
    task_keys: list[list[str]] = field(default_factory=list)  # of each row, new or not
    cancelled: set[str] = field(default_factory=set)  # keys that a cancelled task holds
    existing: int = 0  # tasks that the campaign or an earlier row already has
    repeated: int = 0  # of those, the ones that only an earlier row has
    faults: dict[int, str] = field(default_factory=dict)

    def amounts(self, name: str) -> Floats:
        """Returns a column of the rows, with the terms' value in its gaps."""
        values = getattr(self.rows, name)
        return np.where(np.isnan(values), float(getattr(self.terms, name)), values)

    def skills(self, row: int) -> tuple[str, ...]:
        return self.rows.skills[row] or self.terms.skills


def make_plan(
    campaign: Campaign,
    rows: TaskRows,
    terms: TaskDefaults,
    *,
    restore: bool = False,
    most: int = MAX_TASKS,
    whole_list: bool = False,
) -> ImportPlan:
    """Works out what the rows would add. With `restore`, tasks that were cancelled count as new."""
    plan = ImportPlan(rows, terms)
    windows = windows_of(campaign, plan)
    if campaign.paid:
        refuse_unpayable(campaign, plan, windows)
    if (count := sum(map(len, windows))) > most:
        cause = f"That would be {count:,} tasks, and the limit is {most:,} at a time."
        raise Problem(Code.INVALID, f"{cause} Choose fewer days or places.", field="ends_on")
    plan.sites = plan_sites(campaign, rows, terms.instructions, plan.faults, whole_list)
    for row, spans in enumerate(windows):
        plan.task_keys.append(task_keys(plan, row, spans))
    stored = with_keys(campaign.tasks.all(), chain.from_iterable(plan.task_keys))
    is_cancelled = dict(stored.values_list("key", "cancelled").iterator(10_000))
    if rescheduled := rescheduled_tasks(campaign, plan, restore):
        known = {new: own for new, (own, _) in rescheduled.items() if new not in is_cancelled}
        plan.task_keys = [[known.get(key, key) for key in keys] for keys in plan.task_keys]
        is_cancelled.update(rescheduled.values())
    for row, (keys, spans) in enumerate(zip(plan.task_keys, windows, strict=True)):
        for key, span in zip(keys, spans, strict=True):
            if cancelled := is_cancelled.get(key):
                plan.cancelled.add(key)
            if key in plan.new_tasks or (key in is_cancelled and not (cancelled and restore)):
                plan.existing += 1
                plan.repeated += key in plan.new_tasks
            else:
                plan.new_tasks[key] = NewTask(row, *span)
    admit_skills(campaign, {plan.skills(task.row) for task in plan.new_tasks.values()})
    used = {plan.sites.keys[task.row] for task in plan.new_tasks.values()}
    plan.sites.new = {key: row for key, row in plan.sites.new.items() if key in used}
    return plan


def rescheduled_tasks(
    campaign: Campaign, plan: ImportPlan, restore: bool
) -> dict[str, tuple[str, bool]]:
    """Gives each rescheduled task's key and whether it is cancelled, by the key of its new window.

    So a row stands for its task whether or not the file has been put right too. A cancelled one
    that is to be restored is left out, as the row then makes a task under its own key.
    """
    sites = with_keys(campaign.sites.all(), plan.sites.keys)
    tasks = Task.objects.filter(site__in=sites).exclude(former_opens_at=None)
    tasks = tasks.filter(cancelled=False) if restore else tasks.order_by("-cancelled")
    found, columns = {}, ("key", "cancelled", "site__key", "opens_at", "closes_at")
    for key, cancelled, site, *window in tasks.values_list(*columns).iterator(10_000):
        opens, closes = (stamp(moment.timestamp()) for moment in window)
        old_window, space, skills = key.removeprefix(f"{site} ").partition(" ")
        start = ".." if old_window.startswith("..") else opens
        end = ".." if old_window.endswith("..") else closes
        for new_window in (f"{opens}/{closes}", f"{start}/{end}"):
            found[f"{site} {new_window}{space}{skills}"] = key, cancelled
    return found


def windows_of(campaign: Campaign, plan: ImportPlan) -> list[list[Span]]:
    """Returns each row's windows that have not closed: its own, or those of the schedule."""
    rows, terms, now = plan.rows, plan.terms, campaign.now().timestamp()
    if not (schedule := terms.spans(campaign.zone)):
        raise Problem(Code.INVALID, "No window falls on these days.", field="weekdays")

    @cache
    def repeating(hours: Hours | None) -> list[Span]:
        spans = replace(terms, windows=[Window(*hours)]).spans(campaign.zone) if hours else schedule
        ahead = [span for span in spans if span[1] > now]
        if not (ahead or hours):
            cause = "These windows have closed. Choose later days."
            raise Problem(Code.INVALID, cause, field="ends_on")
        return ahead

    windows = []
    for row, (opens, closes) in enumerate(np.column_stack([rows.opens, rows.closes]).tolist()):
        if math.isnan(opens) and math.isnan(closes):
            spans, backwards = repeating(rows.hours[row]), False
        else:
            opens = schedule[0][0] if math.isnan(opens) else opens
            closes = schedule[-1][1] if math.isnan(closes) else closes
            backwards = now < closes < opens
            spans = [] if backwards or closes <= now else [(opens, closes)]
        if not spans:
            cause = "closes before it opens" if backwards else "has already closed"
            passed = "its hours have passed on the chosen days: choose a later last day"
            plan.faults[row] = passed if rows.hours[row] else f"the window {cause}"
        windows.append(spans)
    return windows


def refuse_unpayable(campaign: Campaign, plan: ImportPlan, windows: list[list[Span]]) -> None:
    """Takes the windows from rows whose reward is finer than the currency can pay."""
    rewards = plan.rows.reward
    if np.isnan(rewards).any() and (why := why_unpayable(plan.terms.reward, campaign.currency)):
        raise Problem(Code.INVALID, why, field="reward")
    fault = cache(lambda reward: why_unpayable(cents(reward), campaign.currency).rstrip("."))
    for row in np.flatnonzero(np.nan_to_num(rewards) % 1).tolist():
        if why := fault(float(rewards[row])):
            plan.faults[row], windows[row] = f"{UNPAYABLE}: {why}", []


def task_keys(plan: ImportPlan, row: int, spans: list[Span]) -> list[str]:
    """Makes the keys of a row's tasks.

    An end that the row leaves open follows the calendar, so it must not tell tasks apart.
    """
    site_key, skills = plan.sites.keys[row], plan.skills(row)
    no_start, no_end = math.isnan(plan.rows.opens[row]), math.isnan(plan.rows.closes[row])
    if no_start and not (no_end and plan.terms.repeat):
        return [f"{site_key} ../{stamp(closes)}{needs(skills)}" for _, closes in spans]
    if no_end and not no_start:
        return [f"{site_key} {stamp(opens)}/..{needs(skills)}" for opens, _ in spans]
    return [f"{site_key} {stamp(opens)}/{stamp(closes)}{needs(skills)}" for opens, closes in spans]


@lru_cache(maxsize=4096)
def stamp(seconds: float) -> str:
    return time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(seconds))


@lru_cache(maxsize=256)
def needs(skills: tuple[str, ...]) -> str:
    return f" {hashlib.sha256(repr(skills).encode()).hexdigest()[:8]}" if skills else ""


def cents(amount: float) -> Decimal:
    return Decimal(repr(amount)).quantize(Decimal("0.01"), ROUND_HALF_UP)
