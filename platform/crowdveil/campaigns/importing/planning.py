"""Works out which sites and tasks some rows would add to a campaign. Stores nothing.

Keys make adding safe to repeat: a site's is its id, or else its place and name, and a task's is
its site, window and skills.
"""

import hashlib
import math
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from assignment.pools import Floats
from crowdveil.campaigns.importing.terms import Terms
from crowdveil.campaigns.models import Campaign
from crowdveil.pointfiles.tasks import TaskRows
from crowdveil.problems import Code, Problem

MAX_TASKS = 1_000_000  # at a time
SAME_PLACE_DEGREES = 1e-4  # about ten metres: a spreadsheet may round coordinates when it saves


class NewTask(NamedTuple):
    row: int
    opens: float
    closes: float


@dataclass
class Plan:
    rows: TaskRows
    terms: Terms
    site_keys: list[str] = field(default_factory=list)  # of each row
    new_sites: dict[str, int] = field(default_factory=dict)  # the first row of each key
    new_tasks: dict[str, NewTask] = field(default_factory=dict)
    task_keys: list[list[str]] = field(default_factory=list)  # of each row, new or not
    cancelled: set[str] = field(default_factory=set)  # keys that a cancelled task holds
    existing: int = 0  # tasks that the campaign or an earlier row already has
    moved: int = 0  # rows whose id belongs to a site somewhere else
    faults: dict[int, str] = field(default_factory=dict)

    def amounts(self, name: str) -> Floats:
        """A column of the rows, with the terms' value in its gaps."""
        values = getattr(self.rows, name)
        return np.where(np.isnan(values), float(getattr(self.terms, name)), values)

    def skills(self, row: int) -> tuple[str, ...]:
        return self.rows.skills[row] or self.terms.skills


def make_plan(
    campaign: Campaign,
    rows: TaskRows,
    terms: Terms,
    *,
    restore: bool = False,
    most: int = MAX_TASKS,
) -> Plan:
    """With `restore`, tasks that were cancelled count as new."""
    plan, now = Plan(rows, terms), campaign.now().timestamp()
    schedule = terms.spans(campaign.zone)
    ahead = [span for span in schedule if span[1] > now]
    scheduled = int((np.isnan(rows.opens) & np.isnan(rows.closes)).sum())
    if not schedule or (scheduled and not ahead):
        cause = "No window falls on these days." if not schedule else "These windows have closed."
        raise Problem(Code.INVALID, f"{cause} Choose later days.", field="ends_on")
    if (count := scheduled * len(ahead) + len(rows) - scheduled) > most:
        cause = f"That would be {count:,} tasks, and the limit is {most:,} at a time."
        raise Problem(Code.INVALID, f"{cause} Choose fewer days or places.", field="ends_on")
    name_sites(campaign, plan)
    stored = campaign.tasks.filter(closes_at__gt=campaign.now())
    is_cancelled = dict(stored.values_list("key", "cancelled").iterator(10_000))
    for row, (opens, closes) in enumerate(
        zip(rows.opens.tolist(), rows.closes.tolist(), strict=True)
    ):
        spans = ahead
        if not (math.isnan(opens) and math.isnan(closes)):
            opens = schedule[0][0] if math.isnan(opens) else opens
            closes = schedule[-1][1] if math.isnan(closes) else closes
            spans = [(opens, closes)]
            if closes <= now or closes < opens:
                cause = "has already closed" if closes <= now else "closes before it opens"
                plan.faults[row], spans = f"the window {cause}", []
        add_tasks(plan, row, spans, is_cancelled, restore)
    used = {plan.site_keys[task.row] for task in plan.new_tasks.values()}
    plan.new_sites = {key: row for key, row in plan.new_sites.items() if key in used}
    return plan


def name_sites(campaign: Campaign, plan: Plan) -> None:
    stored = campaign.sites.values_list("key", "lat", "lon").iterator(10_000)
    places, rows = {key: (lat, lon) for key, lat, lon in stored}, plan.rows
    for row, place in enumerate(zip(rows.lat.tolist(), rows.lon.tolist(), strict=True)):
        if not (key := rows.ids[row]):
            key = f"{place_key(place)} {rows.names[row].casefold()}"[:200].strip()
        elif key in places and not same_place(places[key], place):
            # Two lists may both be numbered from 1.
            key = f"{key} @ {place_key(place)}"
            plan.moved += key not in places
        if key not in places:
            places[key], plan.new_sites[key] = place, row
        plan.site_keys.append(key)


def place_key(place: tuple[float, float]) -> str:
    return f"{place[0]:z.5f},{place[1]:z.5f}"


def same_place(one: tuple[float, float], other: tuple[float, float]) -> bool:
    return max(abs(one[0] - other[0]), abs(one[1] - other[1])) < SAME_PLACE_DEGREES


def add_tasks(
    plan: Plan,
    row: int,
    spans: list[tuple[float, float]],
    is_cancelled: dict[str, bool],
    restore: bool,
) -> None:
    site_key, skills, keys = plan.site_keys[row], plan.skills(row), []
    for opens, closes in spans:
        keys.append(key := site_key + window_key(opens, closes, skills))
        if cancelled := is_cancelled.get(key):
            plan.cancelled.add(key)
        if key in plan.new_tasks or (key in is_cancelled and not (cancelled and restore)):
            plan.existing += 1
        else:
            plan.new_tasks[key] = NewTask(row, opens, closes)
    plan.task_keys.append(keys)


@lru_cache(maxsize=4096)
def window_key(opens: float, closes: float, skills: tuple[str, ...]) -> str:
    start = datetime.fromtimestamp(opens, UTC).isoformat(timespec="seconds")[:-6]
    needs = f" {hashlib.sha256(repr(skills).encode()).hexdigest()[:8]}" if skills else ""
    return f" {start}Z+{round(closes - opens)}s{needs}"


def cents(amount: float) -> Decimal:
    return Decimal(repr(amount)).quantize(Decimal("0.01"), ROUND_HALF_UP)
