"""Writes a plan's sites and tasks."""

import json
import math
import time
from collections.abc import Callable
from datetime import UTC, datetime

from django.db import connection
from django.db.models import CharField, Value
from django.db.models.functions import Cast, Concat, Left

from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import AttributeName, Campaign, Site, Task
from crowdveil.campaigns.schedule import bring_forward
from crowdveil.campaigns.skills import admit_skills
from crowdveil.campaigns.tasks.moving import note_changed, note_corrected
from crowdveil.core.db.sql import insert_columns
from crowdveil.imports.planning import ImportPlan, cents
from crowdveil.imports.sites import with_keys
from crowdveil.maps.requests import prepare_for_new_sites

# Each batch is its own transaction, so phones and rounds never wait long. If the work is cut
# short, running it again adds just what is missing.
BATCH = 5000
# SQLite keeps no queue: a writer that waits only looks again, at least every 0.1 s. It could miss
# the moment between two batches for as long as the import runs.
BATCHES_PER_PAUSE, PAUSE_SECONDS = 4, 0.11


def store(campaign: Campaign, plan: ImportPlan, progress: Callable[[int], object] = int) -> int:
    """Returns how many tasks were added: fewer than planned if another request got there first."""
    rows, added = plan.rows, 0
    keys, unstored = list(plan.new_tasks), dict(plan.sites.new)
    admitted: set[str] = set()
    update_sites(campaign, plan)
    amounts = {
        name: plan.amounts(name) for name in ("duration_min", "reward", "priority", "readings")
    }
    for start in range(0, len(keys), BATCH):
        if connection.vendor == "sqlite" and start and not start % (BATCHES_PER_PAUSE * BATCH):
            time.sleep(PAUSE_SECONDS)
        batch = keys[start : start + BATCH]
        at, opens, closes = map(list, zip(*map(plan.new_tasks.__getitem__, batch), strict=True))
        site_keys = [plan.sites.keys[row] for row in at]
        skills = list(map(plan.skills, at))
        with locked(campaign):
            # Another request may have added skills since the plan was made.
            admit_skills(campaign, [names := set().union(*set(skills)) - admitted])
            admitted |= names
            store_sites(campaign, plan, [unstored.pop(key) for key in site_keys if key in unstored])
            site_ids = dict(with_keys(campaign.sites.all(), site_keys).values_list("key", "pk"))
            free_keys(campaign, plan.cancelled.intersection(batch))
            added += insert_columns(
                Task(campaign=campaign, published_at=campaign.now()),
                key=(batch, None),
                site=(list(map(site_ids.__getitem__, site_keys)), None),
                opens_at=(opens, moment),
                closes_at=(closes, moment),
                duration_s=(amounts["duration_min"][at].tolist(), lambda x: round(60 * x)),
                reward=((amounts["reward"][at] * campaign.paid).tolist(), cents),
                value=([None if math.isnan(x) else x for x in rows.value[at].tolist()], worth),
                priority=(amounts["priority"][at].tolist(), None),
                readings_wanted=(amounts["readings"][at].tolist(), int),
                skills=(skills, list),
            )
            progress(added)
    if added:
        prepare_for_new_sites(campaign)
        bring_forward(campaign.pk)
    return added


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def worth(value: float | None) -> object:
    return None if value is None else cents(value)


def store_sites(campaign: Campaign, plan: ImportPlan, at: list[int]) -> None:
    rows = plan.rows
    details = [plan.sites.details(rows, row) for row in at]
    filled = [{name: x for name, x in site["attributes"].items() if x} for site in details]
    insert_columns(
        Site(campaign=campaign),
        key=([plan.sites.keys[row] for row in at], None),
        name=([site["name"] for site in details], None),
        lat=(rows.lat[at].tolist(), None),
        lon=(rows.lon[at].tolist(), None),
        instructions=([site["instructions"] or plan.terms.instructions for site in details], None),
        attributes=([json.dumps(own) if own else "{}" for own in filled], None),
    )


def update_sites(campaign: Campaign, plan: ImportPlan) -> None:
    """Runs one statement many times, as `bulk_update` would build an expression for each site."""
    names = [AttributeName(campaign=campaign, name=name) for name in plan.sites.attribute_names]
    AttributeName.objects.bulk_create(names, ignore_conflicts=True)
    statement = (
        "UPDATE campaigns_site SET name = %s, instructions = %s, attributes = %s "
        'WHERE campaign_id = %s AND "key" = %s'
    )
    as_json = connection.ops.adapt_json_value
    changes = [
        (site["name"], site["instructions"], as_json(site["attributes"], None), campaign.pk, key)
        for key, site in plan.sites.updates.items()
    ]
    for start in range(0, len(changes), BATCH):
        batch = changes[start : start + BATCH]
        keys = {key for *_, key in batch}
        with locked(campaign) as current, connection.cursor() as cursor:
            cursor.executemany(statement, batch)
            if renamed := keys & plan.sites.changed_keys["name"]:
                note_corrected(current, current.sites.filter(key__in=renamed))
            if described := keys & plan.sites.changed_keys["attributes"]:
                note_changed(current.sites.filter(key__in=described))


def free_keys(campaign: Campaign, keys: set[str]) -> None:
    """A cancelled task keeps its readings, and gives up its key to the one that replaces it."""
    if keys:
        retired = Concat(Left("key", 230), Value(" #"), Cast("pk", CharField()))
        campaign.tasks.filter(key__in=keys, cancelled=True).update(key=retired)
